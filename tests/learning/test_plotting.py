"""`plot`."""

from pathlib import Path

import pytest

from vandtia_env.errors import InputError
from vandtia_env.learning.plotting import plot

LOG = """steps,seconds,win_rate,win_rate_low,win_rate_high,entropy
0,0,0.25,0.2,0.3,
50,1.5,,,,1.25
100,3,0.5,0.4,0.7,1
"""


@pytest.fixture
def run(tmp_path):
    def made(name, config="", log=LOG):
        (folder := tmp_path / name).mkdir(parents=True)
        (folder / "config.toml").write_text(f'game = "vandatta"\n{config}')
        (folder / "log.csv").write_text(log)
        return folder

    return made


def labels(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_it_draws_each_runs_win_rate_with_its_interval(run):
    figure = plot([run("a"), run("b", log=LOG.replace("0.5,", "0.6,"))])
    (axes,) = figure.axes
    first, second, even_share = (line.get_xydata().tolist() for line in axes.get_lines())
    assert (first, second) == ([[0, 0.25], [100, 0.5]], [[0, 0.25], [100, 0.6]])
    assert even_share[0][1] == 0.25
    corners = set(map(tuple, axes.collections[0].get_paths()[0].vertices))
    assert corners == {(0, 0.2), (0, 0.3), (100, 0.4), (100, 0.7)}
    assert figure.get_suptitle() == "Vändåtta, 4 players, measured against greedy"


@pytest.mark.parametrize(
    ("config", "title"), [("", "Win rate"), ("[rules]\nreward = 'points'", "Mean reward")]
)
def test_it_draws_what_the_table_rewards(run, config, title):
    (axes,) = plot(run("a", config, LOG.replace("entropy", "mean_reward"))).axes
    assert axes.get_title().startswith(title)


def test_runs_are_labelled_by_what_differs(run):
    low, high = (run(f"run{x}", f"seed = 3\n[ppo]\nentropy = {x}") for x in (0.01, 0.1))
    assert labels(plot([low, high])) == ["ppo.entropy=0.01", "ppo.entropy=0.1"]
    twin = run("twin", "seed = 3\n[ppo]\nentropy = 0.1")
    assert labels(plot([low, high, twin]))[1:] == [
        "run0.1: ppo.entropy=0.1",
        "twin: ppo.entropy=0.1",
    ]
    assert labels(plot([run("plain"), run("long", "[rules]\ndeals = 3")])) == [
        "plain",
        "rules.deals=3",
    ]


def test_a_pattern_is_one_curve_in_a_band_from_its_lowest_run_to_its_highest(run, tmp_path):
    for seed, (steps, rate) in enumerate([(100, 0.5), (200, 0.75), (100, 0.8)]):
        log = f"steps,seconds,win_rate\n0,0,0.25\n{steps},3,{rate}\n"
        run(f"low-{seed}", f"seed = {seed}\n[ppo]\nentropy = 0.01", log)
    high = [run(f"high-{seed}", f"seed = {seed}\n[ppo]\nentropy = 0.1") for seed in (0, 1)]
    figure = plot([str(tmp_path / "low-*"), high, run("alone", "seed = 9\n[ppo]\nentropy = 1")])
    (axes,) = figure.axes
    assert axes.get_lines()[0].get_xydata().tolist() == [[0, 0.25], [100, pytest.approx(0.6)]]
    corners = set(map(tuple, axes.collections[0].get_paths()[0].vertices))
    assert corners == {(0, 0.25), (100, 0.5), (100, 0.8)}
    assert axes.get_title() == "Win rate"
    assert labels(figure) == [
        "ppo.entropy=0.01\nmean and range of 3 runs",
        "ppo.entropy=0.1\nmean and range of 2 runs",
        "ppo.entropy=1.0",
    ]


def test_a_folder_whose_name_looks_like_a_pattern_is_itself(run):
    assert labels(plot([str(run("a[1]")), run("a1")])) == ["a[1]", "a1"]


def test_a_run_of_an_unknown_game_is_drawn_and_its_code_is_not_imported(run, tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit")
    runs = run("a"), run("b")
    for folder in runs:
        module = f"[network]\nmodule = '{tmp_path / 'mine.py'}:{folder.name}'"
        (folder / "config.toml").write_text(f"game = 'whist'\n{module}")
    figure = plot(runs)
    assert figure.get_suptitle() == "whist"
    assert [label[-9:] for label in labels(figure)] == ["mine.py:a", "mine.py:b"]


def test_a_log_that_a_spreadsheet_saved_reads_the_same(run):
    folder = run("a")
    (folder / "log.csv").write_text(
        LOG.replace(",", ";").replace(".", ","), "utf-8-sig", newline="\r\n"
    )
    (axes,) = plot(folder, metrics="entropy", x="seconds").axes
    assert axes.get_lines()[0].get_xydata().tolist() == [[1.5, 1.25], [3, 1]]


@pytest.mark.slow
def test_released_runs_and_odd_names_make_a_picture(run, tmp_path):
    released = Path(__file__).parents[1] / "fixtures" / "run_vandtia"
    plot(released, tmp_path / "a.png", metrics=["win_rate", "kl", "entropy"])
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    figure = plot([run(r"_$\frac$"), run("<b>\x1b")], tmp_path / "a.svg")
    assert labels(figure) == [r"_$\frac$", "<b>?"]


def test_mistakes_are_named(run, tmp_path):
    folder = run("a")
    for arguments, cause in (
        ({"runs": []}, "1 to 40 runs"),
        ({"runs": tmp_path}, "no run folder"),
        ({"runs": str(tmp_path / "z-*")}, "nothing matches"),
        ({"runs": [[]]}, "1 to 100 runs"),
        ({"runs": run("b", log=LOG + "x,1\n")}, "line 5"),
        ({"runs": run("d", log=LOG + "1,1,0,0,0,0,5\n")}, "line 5.*more cells"),
        ({"runs": run("e", log=LOG.replace("entropy", "steps"))}, "'steps' twice"),
        ({"runs": run("c", log="a,b\n")}, "no rows"),
        ({"metrics": "entropi"}, "did you mean 'entropy'"),
        ({"x": "days"}, "steps, seconds"),
        ({"out": folder / "log.csv"}, "should end in"),
    ):
        with pytest.raises(InputError, match=cause):
            plot(**{"runs": folder} | arguments)
