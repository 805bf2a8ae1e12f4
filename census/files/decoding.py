"""From a file's bytes, however packed and encoded, to its text."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import SEEK_END, BufferedIOBase, IncrementalNewlineDecoder
from typing import IO, Final

from census.files import limits
from census.files.limits import Unreadable

CHUNK: Final = 1 << 18
_MARKS: Final = (  # UTF-32's little-endian mark begins with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SPREADSHEET: Final = "a spreadsheet workbook: save the sheet as CSV"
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


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Byte by byte, so that a UTF-8 file with lines pasted in from Windows also comes out right.
codecs.register_error("as-windows-1252", _as_windows_1252)


def text_of(file: IO[bytes]) -> Iterator[str]:
    """The text in chunks, from the start, with every line ending in a line feed."""
    with _explaining_damage():
        yield from _decoded(_unpacked(file))


def check_size(file: IO[bytes]) -> None:
    """Unpacking alone is many times faster than parsing, so a huge or cut file is refused early."""
    with _explaining_damage():
        stream, size = _unpacked(file), 0
        if stream is file:
            size = file.seek(0, SEEK_END)
        while size <= limits.MAX_BYTES and (data := stream.read(CHUNK)):
            size += len(data)
    if size > limits.MAX_BYTES:
        raise Unreadable(f"it is over the limit of {limits.MAX_BYTES / 1e9:g} GB unpacked")


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise Unreadable("it is truncated: the compressed data ends early") from None
    except (zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise Unreadable(f"the compressed data is truncated or damaged ({error})") from None
    except UnicodeDecodeError as error:
        raise Unreadable(f"it is truncated, or not {error.encoding} text throughout") from None


def lines_of(chunks: Iterable[str]) -> Iterator[str]:
    """Each line with its line feed; only the last can lack one."""
    rest, number = "", 1
    for chunk in chunks:
        *whole, rest = (rest + chunk).split("\n")
        for line in whole:
            yield line + "\n"
        number += len(whole)
        if number > limits.MAX_LINES:
            raise Unreadable(f"it is over the limit of {limits.MAX_LINES:,} lines")
        if len(rest) > limits.MAX_RECORD:
            raise Unreadable(f"line {number:,} is over {limits.MAX_RECORD:,} characters long")
    if rest:
        yield rest


def _unpacked(file: IO[bytes]) -> IO[bytes] | BufferedIOBase:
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


def _decoded(stream: IO[bytes] | BufferedIOBase) -> Iterator[str]:
    data = stream.read(CHUNK)
    encoding = _encoding(data)
    errors = "as-windows-1252" if encoding == "utf-8" else "surrogatepass"
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    while data:
        following = stream.read(CHUNK)
        # Joined files have marks in the middle, and DOS tools end a file with Ctrl-Z.
        text = decoder.decode(data, final=not following).replace("\ufeff", "")
        yield text if following else text.removesuffix("\x1a")
        data = following


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for magic, what in _OTHER_FORMATS:
        if start.startswith(magic):
            raise Unreadable(f"it is {what}")
    if start[257:262] == b"ustar":
        raise Unreadable("it is a tar archive: unpack the file to import")
    sample = start[:4096]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 > min(even, odd) * 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    if sum(byte < 9 for byte in sample) > max(8, len(sample) / 50):
        raise Unreadable("it is not a text file")
    return "utf-8"
