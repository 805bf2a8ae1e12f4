"""One page of a long list."""

from collections.abc import Sequence
from typing import TypeVar

from publish.web.documents import Problem

T = TypeVar("T")


def page_count(rows: int, size: int) -> int:
    return max(-(-rows // size), 1)


def one_page(rows: Sequence[T], page: int, size: int) -> Sequence[T]:
    """An empty list has a first page."""
    if page > (last := page_count(len(rows), size)):
        raise Problem(404, f"This list ends at page {last}.")
    return rows[(page - 1) * size : page * size]
