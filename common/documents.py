"""The vocabulary of public documents.

A document is a TypedDict named `…Document`, and a plain dict at run time. mypy checks the code
that builds it, and `publish.web.openapi.schemas_of` makes its JSON Schema.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Final

from msgspec import Meta
from msgspec.json import encode

Count = Annotated[int, Meta(ge=0)]
Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]
_ENCODER: Final = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def about(description: str) -> Meta:
    return Meta(description=description)


def one_of(values: Iterable[str]) -> Meta:
    """For a `str` whose values are a closed list, such as a StrEnum's."""
    return Meta(extra_json_schema={"enum": [str(value) for value in values]})


def each_of(names: Iterable[str]) -> Meta:
    """For a `dict` that always has these keys."""
    return Meta(extra_json_schema={"required": [str(name) for name in names]})


def json_text(data: object) -> str:
    """JSON that stays data even when it is pasted into a script element."""
    return _ENCODER.encode(data).replace("<", "\\u003c").replace(">", "\\u003e")


def json_pieces(document: Mapping[str, object]) -> Iterator[str]:
    """A document with long lists as JSON, a line for each item, without holding all the text.

    An iterator counts as a list.
    """
    for at, (name, value) in enumerate(document.items()):
        yield f'{"," if at else "{"}\n"{name}":'
        if isinstance(value, list | Iterator):
            items = 0
            for items, item in enumerate(value, 1):
                yield f"{'[' if items == 1 else ','}\n{_item_text(item)}"
            yield "\n]" if items else "[]"
        else:
            yield json_text(value)
    yield "\n}\n"


def _item_text(item: object) -> str:
    """msgspec is several times quicker, but escapes nothing that JSON allows as it is."""
    text = encode(item).decode()
    return text if text.isascii() and "<" not in text and ">" not in text else json_text(item)
