"""From a census file's bytes to its text, a chunk at a time."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from io import IncrementalNewlineDecoder
from typing import IO

from census.files import limits
from common.decoding import NotText, file_encoding, refuse_mixed
from common.files import CHUNK as CHUNK
from common.files import (
    Unreadable,
    check_unpacked_size,
    explaining_damage,
    refuse_other_formats,
    unpacked,
)


def text_of(file: IO[bytes]) -> Iterator[str]:
    """The text in chunks, from the start, with every line ending in a line feed."""
    line = 1
    with explaining_damage():
        try:
            encoding = file_encoding(_sample(file))
            codec = codecs.getincrementaldecoder(encoding)
            decoder, stream = IncrementalNewlineDecoder(codec(), True), unpacked(file)
            data = stream.read(CHUNK)
            while data:
                refuse_mixed(data, encoding)
                following = stream.read(CHUNK)
                # Joined files have marks in the middle, and DOS tools end a file with Ctrl-Z.
                text = decoder.decode(data, final=not following).replace("\ufeff", "")
                yield text if following else text.removesuffix("\x1a")
                data, line = following, line + text.count("\n")
        except NotText as error:
            raise Unreadable(error) from None
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise Unreadable(
                f"line {line:,} is truncated, or is not in the encoding of the lines above it: "
                "save the whole file as UTF-8"
            ) from None


def check_size(file: IO[bytes]) -> None:
    check_unpacked_size(file, limits.MAX_BYTES)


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


def _sample(file: IO[bytes]) -> bytes:
    """The opening, and the first chunk that is more than ASCII, cut between two characters."""
    chunks = iter(partial(unpacked(file).read, CHUNK), b"")
    sample = next(chunks, b"")
    refuse_other_formats(sample)
    if sample.isascii():
        sample += next((chunk for chunk in chunks if not chunk.isascii()), b"")
    end = len(sample)
    if next(chunks, None):
        while not sample[end - 4 : end].isascii():
            end -= 4
    return sample[:end]
