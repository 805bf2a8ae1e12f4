"""Bytes to text: a file in whatever encoding it was saved, a page as a browser reads it."""

import re
from typing import Final

# Given every encoding to choose from, the library takes short Windows files for other code pages.
# Where several fit, the lowest number wins: UTF-16 with no byte-order mark fits almost anything.
_FILE_ENCODINGS: Final = {
    **{"utf_32": 0, "utf_16": 0, "utf_8": 1, "cp1252": 2},
    **{"utf_16_le": 3, "utf_16_be": 3},
}
# UTF-8 that no Windows-1252 prose resembles. `ß“` and `é »` are valid UTF-8 too, so not all of it.
_UTF_8: Final = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xe8\xef\xf0][\x80-\xbf]{2}")


class NotText(ValueError):
    """The message gives the cause; the caller adds the file's name."""


def refuse_mixed(data: bytes, encoding: str) -> None:
    """Nearly any bytes fit Windows-1252, so one stray byte would garble a whole UTF-8 file."""
    if encoding == "cp1252" and _UTF_8.search(data):
        raise NotText(
            "only part of it is UTF-8, so it mixes two encodings or is truncated: "
            "save the whole file as UTF-8"
        )


def file_encoding(data: bytes) -> str:
    """The codec for a file, from all of it or from a sample of whole characters."""
    from charset_normalizer import from_bytes  # slow to load, and most commands read no file

    # Every byte must fit the encoding, but only the opening is judged as prose, and leniently:
    # listings are full of symbols, and one that mentions `charset=cp1252` speaks only for itself.
    matches = from_bytes(
        data,
        steps=1,
        chunk_size=4096,
        threshold=2,
        cp_isolation=list(_FILE_ENCODINGS),
        preemptive_behaviour=False,
    )
    if not matches:
        raise NotText(
            "it is truncated, mixes two encodings, or is not a text file in UTF-8, UTF-16, UTF-32 "
            "or Windows-1252"
        )
    encoding = min((match.encoding for match in matches), key=_FILE_ENCODINGS.__getitem__)
    refuse_mixed(data, encoding)
    return encoding


def file_text(data: bytes) -> str:
    """Without byte-order marks, which joined files also have in the middle. Raises NotText."""
    return data.decode(file_encoding(data)).replace("\ufeff", "")


def page_text(body: bytes, content_type: str | None = None) -> str:
    """Never fails: what cannot be decoded becomes U+FFFD."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body)[1]
