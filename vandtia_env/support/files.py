"""Reading the files that users write, and writing so that a crash never leaves half a file."""

import codecs
import errno
import json
import math
import os
import re
import secrets
import stat
import sys
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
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
_PAUSES_FOR_AN_OPEN_FILE = (0.01, 0.05, 0.2)
_TOML_TEXT = re.compile(r"""(?s)#[^\n]*|"{3}.*?"{3,5}|'{3}.*?'{3,5}|"[^"\n]*"|'[^'\n]*'""")
"""A comment, or a string in which no quote is escaped."""
_BINARY_KINDS = {
    rb'(?s).{4}\0{4}\{"': "a checkpoint or another safetensors file",
    rb"(?s)PK\x03\x04.{26}\w+\.npy": "a NumPy archive",
    rb"PK\x03\x04": "a zip archive, such as a saved model or an office document",
    rb"\x08[\x01-\x1f][\x12\x3a]": "an ONNX graph",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x1f\x8b": "a gzip archive",
    rb"\x89PNG|GIF8[79]a|\xff\xd8\xff": "a picture",
    rb"%PDF-": "a PDF document",
}
"""By how their files start."""


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside an installed package, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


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


def read_text(path: Path, error: type[InputError], most: int = MAX_TEXT_BYTES) -> str:
    """A text file in UTF-8, UTF-16 with a byte-order mark or Windows-1252, with any line ends."""
    content = read_bytes(path, error, most)
    if kind := _binary_kind(content):
        raise error(f"{path}: this is {kind}, but a text file is wanted here")
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if is_wide else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise error(f"{path}: this is not a text file, or else its encoding is not UTF-8 or UTF-16")


def _binary_kind(content: bytes) -> str | None:
    return next((kind for start, kind in _BINARY_KINDS.items() if re.match(start, content)), None)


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
    bare = _TOML_TEXT.sub("_", text.replace("\\\\", "_").replace('\\"', "_"))
    if re.search(rf"(?:\.[ \t]*[\w-]+[ \t]*){{{MAX_NESTING}}}", bare):
        raise _too_deep(error, source)
    if re.search(rf"\b\w{{{MAX_WORD_LETTERS + 1}}}", bare):
        raise error(f"{source}: a number or key is past the limit of {MAX_WORD_LETTERS:,} letters")
    _check_values(bare, ".,[{", MAX_TOML_VALUES, error, source)
    _check_values(bare, "=", MAX_TOML_KEYS, error, source)
    return _parse(tomllib.loads, "TOML", text, error, source)


def parse_json(
    text: str, error: type[InputError], source: object, most_values: float = math.inf
) -> Any:
    def loads(text: str) -> Any:
        return json.loads(text, object_pairs_hook=_each_key_once)

    _check_values(text, ",[{", most_values, error, source)
    return _parse(loads, "JSON", text, error, source)


def _check_values(
    text: str, marks: str, most: float, error: type[InputError], source: object
) -> None:
    if sum(map(text.count, marks)) > most:
        raise error(f"{source}: it holds more values than the limit of {most:,}")


def _too_deep(error: type[InputError], source: object) -> InputError:
    return error(f"{source}: nested deeper than the limit of {MAX_NESTING} levels")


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
    try:
        data = loads(text)
    except RecursionError:
        raise _too_deep(error, source) from None
    except ValueError as fault:
        last_line = f"line {text.rstrip().count(chr(10)) + 1}"
        cause = str(fault).replace("end of document", last_line)
        raise error(f"{source}: not valid {language}: {cause}") from None
    level = [data]
    for _ in range(MAX_NESTING + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        level = [x for nest in nests for x in (nest.values() if isinstance(nest, dict) else nest)]
    if level:
        raise _too_deep(error, source)
    return data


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
        _move(draft, target)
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


def _move(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open, if only by a reader or a virus scanner."""
    for pause in _PAUSES_FOR_AN_OPEN_FILE:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    try:
        draft.replace(target)
    except PermissionError as fault:
        cause = "it is protected, or open in another program"
        raise PermissionError(fault.errno, cause, str(target)) from None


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
    _check_name(path, error)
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
