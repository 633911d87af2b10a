"""A missing extra. heavy/test_install.py meets one in real installs."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("missing", "importing", "extra"),
    [
        ("sb3_contrib", "vandtia_env.sb3", "train"),
        ("pyspiel", "vandtia_env.openspiel", "openspiel"),
    ],
)
def test_the_error_names_the_module_and_its_extra(missing, importing, extra):
    program = f"import sys; sys.modules[{missing!r}] = None; import {importing}"
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert f"{missing}, which is not installed. Install the '{extra}' extra" in errors
