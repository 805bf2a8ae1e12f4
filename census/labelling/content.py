"""What a label is made from, and the key under which it is kept. Needs no model."""

import re
from hashlib import blake2b
from typing import Final

from census.listing import Listing

LABEL_NOTICE: Final = "our classification (model-labelled)"
# Said by nearly every listing, so they only pull all texts together.
_BOILERPLATE: Final = re.compile(
    r"\b(model context protocol|mcp|servers?|(ai|llm) (assistants?|agents?|models?|clients?)"
    r"|claude( desktop| code)?|llms?)\b",
    re.IGNORECASE,
)


def content_key(listing: Listing) -> str:
    content = f"{listing.name or ''}\n{listing.description or ''}"
    return blake2b(content.encode(), digest_size=12).hexdigest()


def words_of(listing: Listing) -> tuple[str, str]:
    """Its name and description; empty where they say nothing. An owner's name is no evidence."""
    name = (listing.name or "").rpartition("/")[2]
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{3})|[-_.]", " ", name)
    return _telling(name), _telling(listing.description or "")


def _telling(text: str) -> str:
    text = " ".join(_BOILERPLATE.sub("", text).split())
    return text if re.search(r"[^\W\d]", text) else ""
