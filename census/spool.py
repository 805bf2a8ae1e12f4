"""Listings kept in a temporary file, so that a census of millions needs little memory."""

import marshal
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Final

from census.listing import Listing

_BATCH: Final = 1000


class Spool:
    """Can be walked any number of times, also at once, for as long as `file` is open."""

    def __init__(self, listings: Iterable[Listing], file: IO[bytes]) -> None:
        self._file = file
        self._sizes: list[int] = []
        rows = (
            (x.url, x.name, x.description, x.source, x.kind, x.id, x.category) for x in listings
        )
        while batch := list(islice(rows, _BATCH)):
            self._sizes.append(file.write(marshal.dumps(batch)))
        file.flush()

    def __iter__(self) -> Iterator[Listing]:
        offset = 0
        for size in self._sizes:
            for row in marshal.loads(os.pread(self._file.fileno(), size, offset)):
                yield Listing(*row)
            offset += size
