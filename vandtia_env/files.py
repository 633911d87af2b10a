"""Reading the files that users write, and writing so that a crash never leaves half a file."""

import codecs
import json
import os
import secrets
import stat
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vandtia_env.errors import InputError

MAX_TEXT_BYTES = 16 * 2**20
MAX_NESTING = 20

_PACKAGE = Path(__file__).parent


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside an installed package, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def read_bytes(path: Path, error: type[InputError], most: int) -> bytes:
    """The content of a file that is neither empty nor longer than `most` bytes."""
    try:
        details = path.stat()
        if stat.S_ISDIR(details.st_mode):
            raise error(f"{path}: is a folder, not a file")
        too_long = details.st_size > most
        if not too_long:
            with path.open("rb") as file:
                content = file.read(details.st_size or most + 1)  # A pipe states no size.
            too_long = len(content) > most
    except OSError as fault:
        raise error(f"{path}: {cause_of(fault)}") from None
    if too_long:
        raise error(f"{path}: the file is larger than the limit of {most // 2**20} MiB")
    if not content:
        raise error(f"{path}: the file is empty")
    return content


def read_text(path: Path, error: type[InputError]) -> str:
    """A text file in UTF-8, UTF-16 with a byte-order mark or Windows-1252, with any line ends."""
    content = read_bytes(path, error, MAX_TEXT_BYTES)
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if is_wide else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise error(f"{path}: this is not a text file; save it as UTF-8")


def read_json(path: Path, error: type[InputError]) -> Any:
    return parse_json(read_text(path, error), error, path)


def read_toml(path: Path, error: type[InputError]) -> Any:
    return _parse(tomllib.loads, "TOML", read_text(path, error), error, path)


def parse_json(text: str, error: type[InputError], source: object) -> Any:
    def loads(text: str) -> Any:
        return json.loads(text, object_pairs_hook=_each_key_once)

    return _parse(loads, "JSON", text, error, source)


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key[:60]!r} is given twice")
        table[key] = value
    return table


def _parse(
    loads: Callable[[str], Any], language: str, text: str, error: type[InputError], source: object
) -> Any:
    too_deep = error(f"{source}: nested deeper than the limit of {MAX_NESTING} levels")
    try:
        data = loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as fault:
        last_line = f"line {text.rstrip().count(chr(10)) + 1}"
        cause = str(fault).replace("end of document", last_line)
        raise error(f"{source}: not valid {language}: {cause}") from None
    level = [data]
    for _ in range(MAX_NESTING + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        level = [x for nest in nests for x in (nest.values() if isinstance(nest, dict) else nest)]
    if level:
        raise too_deep
    return data


def write_atomically(path: Path, content: bytes) -> None:
    """Put `content` at `path`. Whatever goes wrong, the path holds the old file or the new one."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save_file(path: Path, content: bytes, error: type[InputError] = InputError) -> None:
    """Write a file that a user asked for, with any folders that it needs, or say why not."""
    if os.path.isdir(path):
        raise error(f"{path}: is a folder, not a file")
    make_folder(path.parent, error)
    with _writing(path, error):
        write_atomically(path, content)


def make_folder(folder: Path, error: type[InputError] = InputError) -> None:
    with _writing(folder, error):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(path: Path, error: type[InputError]) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        raise error(f"{path}: cannot be written: {cause_of(fault)}") from None


def cause_of(fault: OSError) -> str:
    return (fault.strerror or str(fault)).lower()
