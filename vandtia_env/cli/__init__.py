"""The `vandtia` command, whose output is made safe for whatever a file or a name holds."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from vandtia_env.errors import printable


class _Inert:
    """A stream that lets no control character through, but for line ends and tabs."""

    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # The console may not know å and ä.
        self.rich_proxied_file = stream
        """Rich looks for this name, and writes its own bars and styles straight to it."""

    def write(self, text: str) -> int:
        return self.rich_proxied_file.write(printable(text, keep="\n\t"))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


@contextmanager
def inert_streams() -> Iterator[None]:
    out, error = (stream and _Inert(stream) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(error):
        yield
