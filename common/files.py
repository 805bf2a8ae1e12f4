"""Opening a file that someone gave us: how it may be packed, and how large it may be."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_END, BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO, Final

from common.decoding import NotText, file_text
from common.errors import InputError

MAX_BYTES: Final = 2_000_000_000  # of a file that is streamed, once unpacked
MAX_WHOLE_BYTES: Final = 200 * 2**20  # of one that is held in memory
CHUNK: Final = 1 << 18
_SPREADSHEET: Final = "a spreadsheet workbook of a kind not read here: save the sheet as CSV"
_OTHER_FORMATS: Final = (
    (b"\xd0\xcf\x11\xe0", _SPREADSHEET),
    (b"%PDF-", "a PDF document"),
    (b"{\\rtf", "rich text: save it as plain text"),
    (b"PAR1", "a Parquet file: export it as CSV or JSON"),
    (b"SQLite format 3", "a database, not a census file"),
    (b"\x28\xb5\x2f\xfd", "packed with Zstandard: unpack it first"),
    (b"\x1f\x8b", "gzipped twice: unpack it first"),
    (b"version https://git-lfs", "a Git LFS pointer: fetch the file that it stands for"),
)


class Unreadable(Exception):
    """The message gives the cause and the place; the reader adds the file's name."""


def read_text(path: Path, *, limit: int = MAX_WHOLE_BYTES, name: str | None = None) -> str:
    """A whole text file, however it is packed and encoded. Raises InputError."""
    try:
        with path.open("rb") as stream, explaining_damage():
            # A pipe cannot be rewound, and a device may have no size and no end.
            file = stream if path.is_file() else BytesIO(stream.read(limit + 1))
            check_unpacked_size(file, limit)
            data = unpacked(file).read()
        refuse_other_formats(data)
        return file_text(data).removesuffix("\x1a")  # how DOS tools end a file
    except (OSError, Unreadable, NotText) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name or path}: {cause}") from None


def check_unpacked_size(file: IO[bytes], limit: int) -> None:
    """Unpacking alone is many times faster than parsing, so a huge or cut file is refused early."""
    with explaining_damage():
        stream, size = unpacked(file), 0
        if stream is file:
            size = file.seek(0, SEEK_END)
        while size <= limit and (data := stream.read(CHUNK)):
            size += len(data)
    check_size(size, limit)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        amount = f"{limit / 1e9:g} GB" if limit % 2**20 else f"{limit >> 20} MiB"
        raise Unreadable(f"it is over {amount} unpacked, which is the limit")


def refuse_other_formats(start: bytes) -> None:
    for magic, what in _OTHER_FORMATS:
        if start.startswith(magic):
            raise Unreadable(f"it is {what}")
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise Unreadable("it is a tar archive: unpack the file to import")


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise Unreadable("it is truncated: the compressed data ends early") from None
    except (zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise Unreadable(f"the compressed data is truncated or damaged ({error})") from None


def unpacked(file: IO[bytes]) -> IO[bytes] | BufferedIOBase:
    """The content, from its start."""
    file.seek(0)
    magic = file.read(10)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file, mode="rb")
    if magic.startswith(b"BZh") and magic.endswith(b"1AY&SY"):
        return bz2.BZ2File(file)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(file)
    if magic.startswith(b"PK\x03\x04"):
        return _only_member(zipfile.ZipFile(file))
    return file


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    names = [name for name in names if not name.endswith(("/", ".DS_Store"))]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        raise Unreadable(f"it is {_SPREADSHEET}")
    if len(names) != 1:
        raise Unreadable(f"it is a zip archive of {len(names)} files: unpack the one to import")
    try:
        return archive.open(names[0])
    except RuntimeError:
        raise Unreadable("the zip archive is encrypted or unusual: unpack it first") from None
