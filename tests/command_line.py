"""The command line, run in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest import mock

import pytest

from vandtia_env.cli.main import main


def run(*arguments, status=0):
    """Checks the exit status, and returns `stdout` and `stderr`."""
    out, error = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["vandtia", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(error),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    assert (ending.value.code or 0) == status, error.getvalue()
    lines = error.getvalue().splitlines(keepends=True)
    said = "".join(line for line in lines if not line.startswith("Compiling"))
    return SimpleNamespace(stdout=out.getvalue(), stderr=said)
