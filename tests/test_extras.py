"""A missing extra, in a checkout. heavy/test_install.py runs the commands of real installs."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("missing", "importing", "extra"),
    [
        ("sb3_contrib", "vandtia_env.sb3", "train"),
        ("pyspiel", "vandtia_env.openspiel", "openspiel"),
    ],
)
def test_the_error_ends_with_the_command_for_this_python_and_checkout(missing, importing, extra):
    program = f"import sys; sys.modules[{missing!r}] = None; import {importing}"
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    command = shlex.split(errors.splitlines()[-1])
    assert sys.executable in command
    assert command[-2:] == ["-e", f"{Path(__file__).parents[1]}[{extra}]"]
