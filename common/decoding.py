"""Bytes to text: a file in whatever encoding it was saved, a page as a browser reads it."""

from typing import Final

from charset_normalizer import from_bytes
from w3lib.encoding import html_to_unicode

# Given every encoding to choose from, the library takes short Windows files for other code pages.
# Where several fit, the lowest number wins: UTF-16 with no byte-order mark fits almost anything.
_FILE_ENCODINGS: Final = {
    **{"utf_32": 0, "utf_16": 0, "utf_8": 1, "cp1252": 2},
    **{"utf_16_le": 3, "utf_16_be": 3},
}


class NotText(ValueError):
    """The message gives the cause; the caller adds the file's name."""

    def __init__(self) -> None:
        super().__init__(
            "it is truncated, or is not a text file in UTF-8, UTF-16, UTF-32 or Windows-1252"
        )


def file_encoding(data: bytes) -> str:
    """The codec for a file, from all of it or from a sample of whole characters."""
    # Every byte must fit the encoding, but only the opening is judged as prose, and leniently:
    # listings are full of symbols, and one that mentions `charset=cp1252` speaks only for itself.
    matches = from_bytes(
        data,
        steps=1,
        chunk_size=4096,
        threshold=0.5,
        cp_isolation=list(_FILE_ENCODINGS),
        preemptive_behaviour=False,
    )
    if not matches:
        raise NotText
    return min((match.encoding for match in matches), key=_FILE_ENCODINGS.__getitem__)


def file_text(data: bytes) -> str:
    """Without byte-order marks, which joined files also have in the middle. Raises NotText."""
    return data.decode(file_encoding(data)).replace("\ufeff", "")


def page_text(body: bytes, content_type: str | None = None) -> str:
    """Never fails: what cannot be decoded becomes U+FFFD."""
    return html_to_unicode(content_type, body)[1]
