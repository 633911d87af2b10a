"""A game from outside the package, named as code. No stored file can name one."""

import dataclasses
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import kuhn_poker
import numpy as np
import pytest
import safetensors.numpy
from command_line import run as command
from runs import files, log, tiny

from vandtia_env import Checkpoint, Config, RunFolder, collect, imitate, load_config, train
from vandtia_env.errors import ConfigError, InputError, RunError
from vandtia_env.sb3 import CardVecEnv

pytestmark = pytest.mark.slow

KUHN = f"{kuhn_poker.__file__}:GAME"
SMALL = ["--set", "ppo.games=32", "--set", "evaluation.games=8", "--set", "evaluation.times=1"]
FINAL = "evaluation.final_games=8"
QUICK = [*SMALL, "--set", FINAL, "--steps", 1]


def write_game(path, name, more=""):
    """Kuhn poker by another name, in a file that does not register it."""
    source = Path(kuhn_poker.__file__).read_text().replace("register_game(GAME)", "")
    source = f"from pathlib import Path\n{source}"
    path.parent.mkdir(exist_ok=True)
    path.write_text(source.replace('name="kuhn",', f'name="{name}",{more}'))
    return f"{path}:GAME"


def in_a_new_process(expression):
    """Its value as JSON. The games that it imports stay unknown to the other tests."""
    script = "import json; from vandtia_env import Config, load_config; "
    script += f"print(json.dumps({expression}))"
    return json.loads(subprocess.check_output([sys.executable, "-c", script]))


def logged_steps(folder):
    return int(log(folder)[-1]["steps"])


def test_it_learns_to_beat_random_with_no_config(vandtia, tmp_path):
    said = vandtia("train", "--game", KUHN, "--steps", 300_000).stdout
    low = re.search(r"mean reward of \S+ against random \(95% interval (\S+) to", said)[1]
    assert float(low) > 0.1
    assert load_config(tmp_path / "runs/kuhn-1/config.toml").game == "kuhn"


def test_every_command_takes_a_file_that_no_import_would_find(vandtia, tmp_path):
    game = "--game", write_game(tmp_path / "my games" / "small-poker.py", "small")
    vandtia("train", *game, *QUICK, "--workers", 2)
    folder = tmp_path / "runs/small-1"
    steps = logged_steps(folder)

    refusal = vandtia("train", "--resume", "--out", folder, status=2).stderr
    assert "'small'" in refusal
    assert "resume with the same --game or config" in refusal
    vandtia("train", "--set", f"game={game[1]}", "--resume", "--steps", steps + 1)
    assert logged_steps(folder) > steps

    vandtia("train", *game, *QUICK, "--init", folder, "--set", "algorithm=sb3")
    vandtia("collect", folder, *game, "--games", 100, "--out", "games.npz")
    assert "accuracy" in vandtia("imitate", "games.npz", *game, "--epochs", 1, "--out", "a").stdout
    vandtia("export", folder, "agent.onnx", *game, "--games", 8)
    vandtia("plot", folder, "runs/small-2", "--out", "plain.svg")
    vandtia("plot", folder, *game, "--out", "named.svg")
    assert "small, 2 players, measured against random" in (tmp_path / "plain.svg").read_text()
    assert "Kuhn poker, 2 players" in (tmp_path / "named.svg").read_text()


def test_a_stopped_exploiter_goes_on_by_the_command_that_is_printed(vandtia, tmp_path):
    write_game(tmp_path / "games" / "poker.py", "small")
    arguments = "exploit", "random", "--game", "games/poker.py:GAME", *SMALL, "--games", 8
    whole = [sys.executable, "-m", "vandtia_env", *map(str, arguments), "--out", "my run"]
    with subprocess.Popen(whole, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "my run" / "log.csv").exists():
            time.sleep(0.02)
        process.terminate()
        errors = process.stderr.read()
    assert process.returncode == 128 + signal.SIGTERM
    _, *go_on = shlex.split(errors.partition("To go on: ")[2])
    steps = int(re.search(r"on ([\d,]+) decisions", errors)[1].replace(",", ""))
    assert "against random" in vandtia(*go_on, "--steps", steps + 1).stdout
    assert logged_steps(tmp_path / "my run") > steps


def test_a_config_names_it_from_its_own_folder_or_as_a_module(here):
    write_game(here / "package" / "poker.py", "in_package")
    write_game(here / "configs" / "poker.py", "in_file")
    (here / "configs" / "a.toml").write_text('Game = "poker.py:GAME"')
    (here / "configs" / "b.toml").write_text('game = "package.poker:GAME"')
    found = in_a_new_process("[load_config(f'configs/{name}.toml').game for name in 'ab']")
    assert found == ["in_file", "in_package"]


def test_python_names_it(here):
    write_game(here / "a.py", "first")
    write_game(here / "b.py", "second")
    configs = "Config(game='a.py:GAME'), Config().replace(game='b.py:GAME')"
    first, second = in_a_new_process(f"[config.as_data() for config in ({configs})]")
    assert (first["game"], second["game"]) == ("first", "second")
    assert (second["network"]["features"], second["evaluation"]["against"]) == (False, "random")


def test_it_brings_its_own_configs(here):
    own = 'configs=tuple(Path(__file__).parent.glob("*.toml")),'
    write_game(here / "game" / "poker.py", "own", own)
    (here / "game" / "own.toml").write_text("seed = 7\n[opponents]\n'old.safetensors' = 1")
    (here / "game" / "longer.toml").write_text("game = 'poker.py:GAME'\nminutes = 60")
    configs = "Config(game='game/poker.py:GAME'), load_config('own'), load_config('longer')"
    _, default, longer = in_a_new_process(f"[config.as_data() for config in ({configs})]")
    assert (default["game"], default["seed"]) == ("own", 7)
    assert default["opponents"] == {str(here / "game" / "old.safetensors"): 1}
    assert (longer["game"], longer["minutes"]) == ("own", 60)


def test_the_example_config_trains_and_resumes(vandtia, tmp_path):
    config = Path(kuhn_poker.__file__).with_name("kuhn.toml")
    vandtia("train", config, *QUICK)
    steps = logged_steps(tmp_path / "runs/kuhn-1")
    vandtia("train", config, *SMALL, "--set", FINAL, "--resume", "--steps", steps + 1)
    assert logged_steps(tmp_path / "runs/kuhn-1") > steps


def test_the_vector_environment_seats_random_where_there_is_no_greedy():
    assert [agent.name for agent in CardVecEnv("kuhn", 2).seats.opponents] == ["random"]


def test_workers_get_a_game_that_was_registered_from_python(tmp_path):
    assert train(tiny(game="kuhn", steps=1), tmp_path, workers=2).steps


@pytest.fixture
def trap(here):
    """The name of code that leaves a trace if it is imported."""
    for name in ("trap.py", "search.py"):
        (here / name).write_text("import pathlib; pathlib.Path('imported').touch(); GAME = None")
    yield f"{here / 'trap.py'}:GAME"
    assert not (here / "imported").exists()


@pytest.fixture
def folder(here):
    return train(tiny(game="kuhn", steps=1), "run").agent.parent


def edit_state(folder, **changes):
    tensors = safetensors.numpy.load_file(folder / "state.safetensors")
    data = json.loads(zlib.decompress(tensors["data.json.zlib"]))
    data["config"] |= changes
    tensors["data.json.zlib"] = np.frombuffer(zlib.compress(json.dumps(data).encode()), np.uint8)
    safetensors.numpy.save_file(tensors, folder / "state.safetensors")


def test_a_runs_config_imports_no_game(trap, folder):
    config = folder / "config.toml"
    config.write_text(config.read_text().replace('"kuhn"', repr(trap)))
    before = files(folder)
    for flags in ([], ["--game", KUHN]):
        said = command("train", "--resume", "--out", folder, *flags, status=2).stderr
        assert "never imported from a run folder" in said
    with pytest.raises(RunError, match="never imported"):
        train(tiny(game="kuhn"), folder, resume=True)
    with pytest.raises(RunError, match="never imported"):
        RunFolder(folder).read_config()
    command("plot", folder, "--out", "curve.png")
    assert files(folder) == before


def test_a_runs_state_imports_no_game(trap, folder):
    edit_state(folder, game=trap)
    with pytest.raises(RunError, match="never imported"):
        train(tiny(game="kuhn"), folder, resume=True)
    (folder / "config.toml").unlink()
    assert "never imported" in command("train", "--resume", "--out", folder, status=2).stderr


def test_a_stored_function_is_not_taken_for_a_built_in_agent(trap, folder):
    edit_state(folder, shaping="search:GAME")
    (folder / "config.toml").unlink()
    (folder / "agent.safetensors").unlink()
    assert "never imported" in command("train", "--resume", "--out", folder, status=2).stderr


def test_a_stored_search_imports_no_guide(trap, folder):
    edit_state(folder, opponents={f"search:5:{trap}": 1})
    (folder / "config.toml").unlink()
    (folder / "agent.safetensors").unlink()
    assert "never imported" in command("train", "--resume", "--out", folder, status=2).stderr


def test_a_checkpoint_imports_no_game(trap, folder):
    agent = Checkpoint.load(folder / "agent.safetensors")
    edited = dataclasses.replace(agent, config=agent.config | {"game": trap})
    edited.save(folder / "agent.safetensors")
    with pytest.raises(RunError, match="not the run's agent"):
        train(tiny(game="kuhn"), folder, resume=True)
    train(tiny(game="kuhn", steps=1, init=shutil.copytree(folder, "copy")), "next")
    with pytest.raises(ConfigError, match="names code"):
        Config.parse(edited.config, ConfigError)
    with pytest.raises(ValueError, match="names code"):
        Config.model_validate(edited.config)


def test_collected_decisions_import_no_game(trap):
    data = collect("random", game="kuhn", games=20)
    about = json.loads(str(data["metadata"])) | {"game": trap}
    with pytest.raises(InputError, match="names code"):
        imitate(data | {"metadata": json.dumps(about)}, "agent")
