"""The vocabulary of public documents.

A document is a TypedDict named `…Document`, and a plain dict at run time. mypy checks the code
that builds it, and `publish.web.openapi.schemas_of` makes its JSON Schema.
"""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

Count = Annotated[int, Meta(ge=0)]
Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]


def about(description: str) -> Meta:
    return Meta(description=description)


def one_of(values: Iterable[str]) -> Meta:
    """For a `str` whose values are a closed list, such as a StrEnum's."""
    return Meta(extra_json_schema={"enum": [str(value) for value in values]})
