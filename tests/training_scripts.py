"""Running the scripts in training/."""

import contextlib
import io
import re
import runpy
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "training"


def load_script(name):
    return runpy.run_path(str(FOLDER / f"train_{name}.py"))


def intervals(name, **arguments):
    """The 95% intervals of the win rate that a script prints, before and after it trains."""
    output = io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(output),
    ):
        load_script(name)["main"](**arguments)
    pattern = r"^(?:Before|After): .* interval ([\d.]+)% to ([\d.]+)%"
    before, after = re.findall(pattern, output.getvalue(), re.MULTILINE)
    return [float(end) for end in before], [float(end) for end in after]


def learns(name, **arguments):
    before, after = intervals(name, games=400, **arguments)
    return after[0] > before[1]
