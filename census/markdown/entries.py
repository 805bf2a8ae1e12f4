"""The entries of an awesome list: its bullet points and table rows that link to a project."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from markdown_it import MarkdownIt
from markdown_it.token import Token

from census.markdown.inline import (
    Piece,
    is_profile,
    marks_and_description,
    pieces_of,
    plain_text,
    without_marks,
)
from census.markdown.sections import Sections

_HTML_HEADING: Final = re.compile(
    r"<h([1-6])\b[^>]*>(.{0,500}?)</h\1>|<summary\b[^>]*>(?!\s*<h[1-6])(.{0,500}?)</summary>",
    re.IGNORECASE | re.DOTALL,
)
_WEB_URL: Final = re.compile(r"https?://[^\s<>]+", re.IGNORECASE)
_PICTURE: Final = re.compile(r"\.(png|jpe?g|gif|svg|webp)$|//img\.shields\.io/", re.IGNORECASE)
_NO_NAME: Final = re.compile(
    r"link|here|url|github|repo(sitory)?|source|code|website|site|homepage|docs|documentation|demo",
    re.IGNORECASE,
)
_PEOPLE_COLUMN: Final = re.compile(
    r"maintain|author|owner|creator|contribut|contact|publisher|developer|submit|\bby\b|e-?mail"
)
_DESCRIPTION_COLUMN: Final = re.compile(r"descr|summary|about|what|purpose|details")
_UNUSED_COLUMN: Final = re.compile(r"#|no\.?|rank|stars?|logo|icon")


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    url: str
    description: str | None
    category: str | None
    marks: str  # the emoji beside its link
    under_official_heading: bool


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # as written: percent-encoding would hide a {placeholder}


def read_entries(markdown: str, kind: str) -> list[Entry]:
    tokens = _Parser("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [entry for entry in _entries(tokens, Sections(kind)) if entry]


def _entries(tokens: Sequence[Token], sections: Sections) -> Iterator[Entry | None]:
    headers: list[str] = []
    cells: list[list[Piece]] = []
    for index, token in enumerate(tokens):
        if token.type == "html_block":
            _enter_html_headings(token.content, sections)
        elif token.type == "table_open":
            headers = []
        elif token.type == "tr_close":
            if cells and not sections.lists_something_else:
                yield _from_row(list(zip(headers, cells, strict=False)), sections)
            cells = []
        elif token.type == "inline":
            pieces, opener = pieces_of(token), tokens[index - 1]
            for piece in pieces:
                sections.note_link(piece.link or "")
            if opener.type == "heading_open":
                sections.enter(int(opener.tag[1]), plain_text(pieces))
            elif opener.type == "th_open":
                headers.append(plain_text(pieces).lower())
            elif opener.type == "td_open":
                cells.append(pieces)
            elif tokens[index - 2].type == "list_item_open" and not sections.lists_something_else:
                yield None if token.content.startswith("~~") else _from_line(pieces, sections)


def _enter_html_headings(block: str, sections: Sections) -> None:
    for level, heading, summary in _HTML_HEADING.findall(block):
        title = html.unescape(re.sub(r"<[^>]*>", "", heading or summary))
        sections.enter(int(level or 7), title)


def _from_line(pieces: Sequence[Piece], sections: Sections) -> Entry | None:
    at = next((i for i, piece in enumerate(pieces) if piece.link is not None), None)
    if at is None:
        return None
    before, rest = plain_text(pieces[:at]), plain_text(pieces[at + 1 :])
    name = pieces[at].text
    if _NO_NAME.fullmatch(without_marks(name)) and without_marks(before):
        name, *told = re.split(r" [-\u2013\u2014] |: ", before.rstrip(" (["), maxsplit=1)
        rest = " ".join([*told, rest.lstrip(")]. ")])
    marks, description = marks_and_description(rest)
    return _entry(name, pieces[at].link, description, before + marks, sections.category, sections)


def _from_row(row: Sequence[tuple[str, list[Piece]]], sections: Sections) -> Entry | None:
    cells = [
        (header, pieces, plain_text(pieces))
        for header, pieces in row
        if not (_PEOPLE_COLUMN.search(header) or _UNUSED_COLUMN.fullmatch(header))
    ]
    named = [cell for cell in cells if cell[0] != "category" and without_marks(cell[2])]
    # A link in the description is to something else, so that column is the last resort.
    places = sorted(named, key=lambda cell: bool(_DESCRIPTION_COLUMN.search(cell[0])))
    place = next((cell for cell in places if _target(cell[1])), None)
    if place is None:
        return None
    first, *later = named
    linked = next((piece.text for piece in first[1] if piece.link), None)
    told = [text for header, _, text in later if _DESCRIPTION_COLUMN.search(header)]
    words = told or [cell[2] for cell in later if cell is not place]
    _, description = marks_and_description(" ".join(words))
    category = next((text for header, _, text in cells if header == "category"), sections.category)
    return _entry(linked or first[2], _target(place[1]), description, first[2], category, sections)


def _target(cell: Sequence[Piece]) -> str | None:
    written = _WEB_URL.search("".join(piece.text for piece in cell))
    return next((piece.link for piece in cell if piece.link), written and written[0])


def _entry(
    name: str,
    url: str | None,
    description: str | None,
    marks: str,
    category: str | None,
    sections: Sections,
) -> Entry | None:
    if not url or not _WEB_URL.match(url) or _PICTURE.search(url) or is_profile(url):
        return None
    name = without_marks(name)
    if _NO_NAME.fullmatch(name) and not description:  # "- [Docs](…)" below an entry
        return None
    return Entry(_without_owner(name, url), url, description, category, marks, sections.official)


def _without_owner(name: str, url: str) -> str:
    """`acme/notes` is `notes`, but `CI/CD helper` and `A/B` keep their halves."""
    if _WEB_URL.fullmatch(name):
        return name.rstrip("/").rpartition("/")[2]
    found = re.fullmatch(r"@?([\w.-]+) ?/ ?(.+)", name)
    if not found:
        return name
    owner, rest = found.groups()
    slug = " " not in name and len(owner) > 2
    return rest if slug or f"/{owner.lower()}/" in url.lower() else name
