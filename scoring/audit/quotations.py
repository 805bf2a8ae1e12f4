"""Is a quotation still on its page? Only a page that was read whole can show that it is gone."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Final

from common.decoding import page_text
from common.text import printable
from prober.classify.markup import read_page
from prober.http.replies import Failure
from prober.outcomes import Reason
from scoring.audit.findings import AuditReason, Fetched, why_not_served
from scoring.audit.shapes import is_binary

_OPENS_AS_HTML: Final = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_CODE_TAG: Final = re.compile(r"<(pre|code)\b", re.IGNORECASE)
_LOGIN: Final = re.compile(r"/(log|sign)[-_]?in/?(\?|$)", re.IGNORECASE)
# Copying from a browser changes these, and none of them changes a word.
_TYPOGRAPHY: Final = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014", "''\"\"----", "\u00ad\u200b\u2060\ufeff"
)


class Presence(StrEnum):
    PRESENT = "present"
    GONE = "gone"
    UNCHECKED = "unchecked"


PRESENCE_WORDS: Final = {
    Presence.PRESENT: "still there",
    Presence.GONE: "gone",
    Presence.UNCHECKED: "could not be checked",
}


@dataclass(frozen=True, slots=True)
class QuoteCheck:
    reason: str
    checked_at: datetime

    @property
    def presence(self) -> Presence:
        if self.reason == Reason.OK:
            return Presence.PRESENT
        gone = self.reason in (Reason.NOT_FOUND, AuditReason.NOT_ON_PAGE)
        return Presence.GONE if gone else Presence.UNCHECKED


def look_for(quotes: Sequence[str], fetched: Fetched | Failure) -> list[Reason | AuditReason]:
    """A reason for each quotation: `ok` where it is still there."""
    if isinstance(fetched, Failure):
        return [fetched.reason for _ in quotes]
    if refusal := why_not_served(fetched.reply):
        return [refusal for _ in quotes]
    content_type = fetched.reply.headers.get("content-type", "")
    source = page_text(fetched.reply.body, content_type)
    if is_binary(source) or not source.strip():
        return [fetched.cut or AuditReason.NOT_TEXT for _ in quotes]
    page = _Searchable(source, content_type)
    otherwise = (
        Reason.AUTH_REQUIRED if _LOGIN.search(fetched.reply.url) else AuditReason.NOT_ON_PAGE
    )
    return [page.search(quote) or fetched.cut or otherwise for quote in quotes]


class _Searchable:
    def __init__(self, source: str, content_type: str) -> None:
        self._source = self._shown = _squeezed(source)
        self._scripts, self._is_shell = "", False
        if "html" in content_type.lower() or _OPENS_AS_HTML.match(source):
            page = read_page(_CODE_TAG.sub("<span", source))  # highlighted code has tags within
            scripts = [element.content for element in page.elements if element.name == "script"]
            summaries = [e.attributes.get("content", "") for e in page.elements if e.name == "meta"]
            summary = read_page(" | ".join(summaries)).text
            self._shown = _squeezed(" | ".join([page.text, page.title, summary]))
            self._scripts = _squeezed(" ".join(scripts))
            self._is_shell = bool(scripts) and (
                not page.text or (len(page.text) < 200 and "javascript" in page.text.lower())
            )

    def search(self, quote: str) -> Reason | AuditReason | None:
        in_json = (json.dumps(quote, ensure_ascii=escaped)[1:-1] for escaped in (True, False))
        forms = set(filter(None, map(_squeezed, (quote, *in_json))))
        places = (self._shown, self._source) if "<" in quote else (self._shown,)
        if any(form in place for form in forms for place in places):
            return Reason.OK
        if self._is_shell or any(form in self._scripts for form in forms):
            return AuditReason.NEEDS_BROWSER
        return None


def _squeezed(text: str) -> str:
    """Without white space, which markup adds and removes freely."""
    return printable("".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).split()))
