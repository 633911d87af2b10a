"""Training configs: as people write them, and their mistakes."""

import codecs
import subprocess
import sys

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from mutations import mutated_bytes, mutated_data

from vandtia_env.errors import ConfigError
from vandtia_env.learning.config import load_config
from vandtia_env.support.files import shipped

PLAIN = """\
game = "vandatta"
players = [2, 4]
minutes = 1.5

[rules]
lappen = "manual"

[ppo]
learning_rate = 0.001

[opponents]
self = 3
greedy = 1
"""
FANCY = (
    PLAIN.replace('"vandatta"', '"Vändåtta"  # Åttan')
    .replace('lappen = "manual"', 'LAPPEN = "Manual"')
    .replace("learning_rate", "Learning-Rate")
    .replace("greedy", "Greedy")
    .replace("[ppo]", "[PPO]")
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mina försök") / "på kvällen.toml"


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(path)


def meaning(config):
    return config.tables(), config.model_dump(exclude={"rules"})


@pytest.mark.parametrize(
    "content",
    [
        FANCY,
        codecs.BOM_UTF8 + FANCY.encode(),
        FANCY.replace("\n", "\r\n") + "\r\n \r\n",
        FANCY.encode("utf-16"),
        FANCY.encode("cp1252"),
        FANCY.strip(),
    ],
    ids=["spelling", "BOM", "CRLF", "UTF-16", "Windows-1252", "no last line end"],
)
def test_a_config_saved_another_way_reads_the_same(path, content):
    config = read(path, content)
    assert meaning(config) == meaning(read(path, PLAIN))
    assert [(table.players, table.lappen) for table in config.tables()] == [
        (2, "manual"),
        (4, "manual"),
    ]


def test_an_opponents_file_is_found_from_the_configs_folder(path):
    config = read(path, '[opponents]\n"gamla/bäst.safetensors" = 1')
    assert config.opponents == {str(path.parent / "gamla" / "bäst.safetensors"): 1}


@pytest.mark.parametrize("name", sorted(path.stem for path in shipped("configs").glob("*.toml")))
def test_shipped_configs_load_by_name(name):
    assert load_config(name.upper()).game.removesuffix("_v1") in name


@pytest.mark.slow
def test_a_configs_name_loads_no_other_game():
    script = (
        "import sys, vandtia_env; vandtia_env.load_config('vandatta-sb3'); "
        "print(*sys.modules, sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "vandtia_env.games.vandatta" in loaded
    assert "vandtia_env.games.vandtia" not in loaded


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"\x89PNG\0\0", "not a text file"),
        ("seed = 1\nminutes = \n", "line 2"),
        ('seed = 1\ngame = "vandtia', "line 2"),
        ("minuts = 1", "unknown key 'minuts'; did you mean 'minutes'"),
        ("[ppo]\nentrophy = 1", "ppo: unknown key 'entrophy'; did you mean 'entropy'"),
        ("[rules]\njoker = true", "did you mean 'jokers'"),
        ("[opponents]\ngredy = 1", "did you mean 'greedy'"),
        ('game = "vantia"', "did you mean 'vandtia'"),
        ('game = "gone.py:GAME"', "there is no file"),
        ('game = "math:pi"', "a Game is wanted"),
        ("players = 9", "players: .* 8, not 9"),
        ("minutes = -1", "minutes: .* greater than 0"),
        ("minutes = nan", "minutes: .* finite"),
        ("[ppo]\nclip = 1e39", "ppo.clip: .* at most 3.4e.38"),
        ("[ppo]\nmove_cost = 1e300", "ppo.move_cost: .* at most 3.4e.38"),
        ("[network]\nwhim = 0\nepsilon = 0", "epsilon is given twice"),
        ("[network]\nmodule = 'net.py'", "network.module: .* file.py:name"),
        ("algorithm = 'sb3'\nshaping = 'a:b'", 'need algorithm = "selfplay"'),
        ("players = [2, 9]", "players: .* 8, not 9"),
        ("players = [2, 6]\n[rules]\ndecks = 1", "6 players need two decks"),
        ("minutes = 1\nsteps = 1", "not both"),
        ("[opponents]\nself = 0", "at least one share"),
        ("format_version = 2\nnovelty = 1", "version 2 is newer"),
        ("[network]\nhidden = [1_000_000]", "hidden.0: .* 8192"),
        ("[network]\nhidden = [8192, 8192, 8192]", "past the limit"),
        ("[ppo]\ngames = 1_000_000\nrollout = 60_000", "past the limit"),
        ("seed = " + "[" * 50 + "]" * 50, "nested deeper"),
        ("seed = " + "[" * 100_000, "nested deeper"),
        ("#" * 17 * 2**20, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_with_its_file(path, content, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        read(path, content)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_whim_is_another_name_for_epsilon(path):
    config = read(path, "[network]\nWhim = 0.25")
    assert config == read(path, "[network]\nepsilon = 0.25")
    assert config.replace(network={"whim": 0.5}).network.epsilon == 0.5
    assert config.as_data()["network"]["epsilon"] == 0.25


def test_combinations_that_contradict_themselves_are_left_out(path):
    config = read(path, "players = [2, 6]\n[rules]\ndecks = [1, 2]")
    assert [(table.players, table.decks) for table in config.tables()] == [(2, 1), (2, 2), (6, 2)]


def test_code_is_found_from_the_configs_folder_and_not_imported(path):
    config = read(path, 'shaping = "a.b:c"\n[opponents]\n"bots/gone.py:Bot" = 1')
    assert config.code_names() == {"a.b:c", f"{path.parent / 'bots' / 'gone.py'}:Bot"}


def as_toml(data):
    try:
        return tomli_w.dumps(data).encode()
    except (TypeError, ValueError):  # TOML has no null, and UTF-8 no lone surrogates.
        return b""


RESOLVED = load_config("vandtia").replace(rules={"jokers": [False, True]}).as_data()


@settings(max_examples=500)
@given(content=st.one_of(mutated_bytes(PLAIN.encode()), mutated_data(RESOLVED).map(as_toml)))
def test_a_damaged_config_is_refused_or_reads_back(path, content):
    try:
        config = read(path, content)
    except ConfigError:
        return
    assert read(path, tomli_w.dumps(config.as_data())).as_data() == config.as_data()


def test_a_rule_of_the_next_version_chooses_that_version(path):
    config = read(path, '[rules]\nlow_card = ["none", 7, "8"]\nglass_card = ["None", "7"]')
    assert config.game == "vandtia_v1"
    ranks = [(table.low_card, table.glass_card) for table in config.tables()]
    assert ranks == [(None, None), (None, "7"), ("7", None), ("8", None), ("8", "7")]
    assert config.replace(rules={"low_card": [None, 7, 8]}).tables() == config.tables()
    assert read(path, tomli_w.dumps(config.as_data())).tables() == config.tables()


def test_a_preset_can_be_one_of_a_mix(path):
    config = read(path, '[rules]\npreset = ["none", "shithead"]')
    assert [table.swap for table in config.tables()] == [False, True]


def test_a_games_id_names_its_default_config():
    assert load_config("vandatta_v1") == load_config("vandatta").replace(game="vandatta_v1")
