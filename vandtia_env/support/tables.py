"""Plain-text tables, for what a result prints."""

import io

from rich import box
from rich.console import Console
from rich.table import Column, Table

_UNDERLINED = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def text_table(*columns: Column | str) -> Table:
    """A column that is given by its heading alone holds numbers."""
    headers = (Column(c, justify="right") if isinstance(c, str) else c for c in columns)
    return Table(*headers, box=_UNDERLINED, show_edge=False, pad_edge=False)


def as_text(*parts: Table | str) -> str:
    """One under the other, with no wrapping, and with users' text left as it is."""
    text = io.StringIO()
    console = Console(file=text, width=10_000, color_system=None, markup=False, emoji=False)
    for part in parts:
        console.print(part)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
