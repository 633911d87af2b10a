"""Reading the files that users write, and writing so that a crash never leaves half a file."""

import errno
import glob
import json
import math
import os
import re
import secrets
import stat
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

from vandtia_env.errors import InputError, brief

MAX_TEXT_BYTES = 16 * 2**20
MAX_NESTING = 20
MAX_JSON_VALUES = 4_000_000
MAX_TOML_VALUES = 100_000
"""A parser takes far more memory for a value than its text does, so they are counted first."""
MAX_TOML_KEYS = 400_000
MAX_WORD_LETTERS = 1_000

_PACKAGE = Path(__file__).parents[1]
_MAX_NAME_LETTERS = 255
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
"""The likeliest first, of those in which a file is valid."""
_FREE_TEXT = re.compile(r"""(?s)#[^\n]*|"{3}.*?"{3,5}|'{3}.*?'{3,5}|"[^"\n]*"|'[^'\n]*'""")
"""In TOML or JSON: a comment, or a string in which no quote is escaped."""


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside an installed package, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def matching(name: object, error: type[InputError]) -> list[Path] | None:
    """The paths that a pattern such as `runs/low-*` stands for, in order. None if it is no pattern.

    A `Path` is never one, and nor is the name of a file that exists.
    """
    if not isinstance(name, str) or not glob.has_magic(name):
        return None
    _check_name(Path(pattern := os.path.expanduser(name)), error)
    if os.path.lexists(pattern):
        return None
    if not (found := glob.glob(pattern)):
        raise error(f"{name}: nothing matches this pattern")
    return sorted(map(Path, found))


def read_bytes(path: Path, error: type[InputError], most: int) -> bytes:
    """The content of a file that is neither empty nor longer than `most` bytes."""
    _check_name(path, error)
    try:
        if path.is_dir():
            raise error(f"{path}: is a folder, not a file")
        with path.open("rb") as file:
            check_size(size := os.fstat(file.fileno()).st_size, most, error, path)
            content = file.read(size)
            if file.peek():  # A pipe holds more than it states, and a file may grow.
                content += file.read(most + 1 - size)
    except OSError as fault:
        raise error(f"{path}: {cause_of(fault)}") from None
    check_size(len(content), most, error, path)
    if not content:
        raise error(f"{path}: the file is empty")
    return content


def check_size(size: int, most: int, error: type[InputError], source: object) -> None:
    if size > most:
        raise error(f"{source}: the file is larger than the limit of {most // 2**20} MiB")


def text_of(content: bytes, error: type[InputError], source: object) -> str:
    """From UTF-8, UTF-16 with a byte-order mark or Windows-1252, with any line ends."""
    from charset_normalizer import from_bytes

    # Its scores are made for prose, and a comment may misname the encoding. So neither counts.
    readings = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None or "\0" in str(best):
        raise error(f"{source}: this is not a text file in UTF-8, UTF-16 or Windows-1252")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, error: type[InputError], most: int = MAX_TEXT_BYTES) -> str:
    return text_of(read_bytes(path, error, most), error, path)


def read_json(path: Path, error: type[InputError], most: int = MAX_TEXT_BYTES) -> Any:
    return parse_json(read_text(path, error, most), error, path, MAX_JSON_VALUES)


def readable_json(
    dumps: Callable[[], str], error: type[InputError], source: object, most: int = MAX_TEXT_BYTES
) -> bytes:
    """The content of a file to write, unless `dumps` fails or `read_json` would refuse it."""
    try:
        content = (text := dumps()).encode()
    except (TypeError, ValueError, RecursionError) as fault:
        raise error(f"{source}: {fault}") from None
    check_size(len(content), most, error, source)
    parse_json(text, error, source, MAX_JSON_VALUES)
    return content


def read_toml(path: Path, error: type[InputError]) -> Any:
    return parse_toml(read_text(path, error), error, path)


def parse_toml(text: str, error: type[InputError], source: object) -> Any:
    """`tomllib` has no limits, and a dotted key costs it the square of its length."""
    bare = _bare(text)
    if re.search(rf"\b\w{{{MAX_WORD_LETTERS + 1}}}", bare):
        raise error(f"{source}: a number or key is past the limit of {MAX_WORD_LETTERS:,} letters")
    _check_values(bare, ".,[{", MAX_TOML_VALUES, error, source)
    _check_values(bare, "=", MAX_TOML_KEYS, error, source)
    if _is_too_deep(bare) or re.search(rf"(?:\.[ \t]*[\w-]+[ \t]*){{{MAX_NESTING}}}", bare):
        raise error(f"{source}: {_TOO_DEEP}")
    try:
        return tomllib.loads(text)
    except ValueError as fault:
        last_line = text.rstrip().count("\n") + 1
        cause = str(fault).replace("end of document", f"line {last_line}")
        raise error(f"{source}: not valid TOML: {cause}") from None


def parse_json(
    text: str, error: type[InputError], source: object, most_values: float = math.inf
) -> Any:
    _check_values(text, ",[{", most_values, error, source)
    if _is_too_deep(_bare(text)):
        raise error(f"{source}: {_TOO_DEEP}")
    try:
        return json.loads(text, object_pairs_hook=_each_key_once)
    except ValueError as fault:
        raise error(f"{source}: not valid JSON: {fault}") from None


def _bare(text: str) -> str:
    """With `_` for each string and comment."""
    return _FREE_TEXT.sub("_", text.replace("\\\\", "_").replace('\\"', "_"))


def _is_too_deep(bare: str) -> bool:
    """The parsers go deeper than what later copies, checks or prints their result can follow."""
    steps = (1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", bare))
    return max(accumulate(steps), default=0) > MAX_NESTING


def _check_values(
    text: str, marks: str, most: float, error: type[InputError], source: object
) -> None:
    if sum(map(text.count, marks)) > most:
        raise error(f"{source}: it holds more values than the limit of {most:,}")


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key[:60]!r} is given twice")
        table[key] = value
    return table


def write_atomically(path: Path, content: bytes) -> None:
    """Put `content` at `path`. Whatever goes wrong, the path holds the old file or the new one."""
    with _replacing(path) as file:
        file.write(content)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A link is followed, a pipe or a device is written to, and a file keeps its permissions."""
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and (stream := _stream_at(path, old)):
        with stream:
            yield stream
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if old:
                with suppress(PermissionError):  # Some file systems keep no permissions.
                    draft.chmod(stat.S_IMODE(old.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _stream_at(path: Path, found: os.stat_result) -> BinaryIO | None:
    """Opens what must not be replaced: a pipe, a device, or the file that our output goes to."""
    if not stat.S_ISREG(found.st_mode):
        return path.open("wb")
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        with suppress(OSError):
            if os.path.samestat(found, os.fstat(descriptor)):
                stream.flush()
                return open(descriptor, "wb", closefd=False)
    return None


@contextmanager
def saving(path: Path, error: type[InputError] = InputError) -> Iterator[BinaryIO]:
    """`save_file` for content that is written piece by piece."""
    check_writable(path, error)
    make_folder(path.parent, error)
    with _writing(path, error), _replacing(path) as file:
        yield file


def save_file(path: Path, content: bytes, error: type[InputError] = InputError) -> None:
    """Write a file that a user asked for, with any folders that it needs, or say why not."""
    with saving(path, error) as file:
        file.write(content)


def save_new_file(
    paths: Iterable[Path], content: bytes, error: type[InputError] = InputError
) -> Path:
    """Write the first of `paths` that is free. No two processes get the same one."""
    path = _claim(paths, lambda path: path.touch(exist_ok=False), error)
    try:
        save_file(path, content, error)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return path


def make_new_folder(paths: Iterable[Path], error: type[InputError] = InputError) -> Path:
    """Make the first of `paths` that is free. No two processes get the same one."""
    return _claim(paths, Path.mkdir, error)


def _claim(paths: Iterable[Path], create: Callable[[Path], None], error: type[InputError]) -> Path:
    for path in paths:
        make_folder(path.parent, error)
        with _writing(path, error), suppress(FileExistsError):
            create(path)
            return path
    raise error(f"{path}: exists already, and is left as it is")


def make_folder(folder: Path, error: type[InputError] = InputError) -> None:
    with _writing(folder, error):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise error(f"{folder}: cannot write here: it is a file, not a folder") from None


def check_writable(path: Path, error: type[InputError] = InputError) -> None:
    """Refuse a file that cannot be saved before the work is done, and not after."""
    with _writing(path, error), suppress(FileNotFoundError, NotADirectoryError):
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise error(f"{path}: is a folder, not a file")
        if not os.access(path, os.W_OK):
            raise error(f"{path}: cannot be written: the file is read-only")
        if not stat.S_ISREG(mode):
            return
    target = Path(os.path.realpath(path))
    nearest = next(folder for folder in target.parents if os.path.exists(folder))
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
        raise error(f"{path}: cannot be written, as {nearest} is not a writable folder")


def _check_name(path: Path, error: type[InputError]) -> None:
    try:
        name = os.fsencode(path)
    except UnicodeEncodeError:
        name = b"\0"
    if b"\0" in name:
        raise error(f"{brief(str(path))}: no file can have this name")
    if any(len(part) > _MAX_NAME_LETTERS for part in path.parts):
        raise error(f"{brief(str(path))}: file name too long")


@contextmanager
def _writing(path: Path, error: type[InputError]) -> Iterator[None]:
    _check_name(path, error)
    try:
        yield
    except OSError as fault:
        raise error(f"{path}: cannot be written: {cause_of(fault)}") from None


def cause_of(fault: OSError) -> str:
    return (fault.strerror or str(fault)).lower()
