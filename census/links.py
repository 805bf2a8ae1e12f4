"""Where a URL begins and ends in what people type, so that nothing else is ever requested."""

import re
from collections.abc import Iterator
from typing import Final

_WIDE: Final = "\u2018\u2019\u201c\u201d\u00ab\u00bb\u2013\u2014\u3001\u3002\u3008-\u3011\u30fb"
_WIDE_MARKS: Final = f"{_WIDE}\uff01\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f\uff5c\uff61\uff64"
_PICTOGRAPHS: Final = "\u2190-\u2bff\U0001f000-\U0001faff"
_START: Final = re.compile(r"(?:git\+)?https?://", re.IGNORECASE)
_START_OR_WWW: Final = re.compile(rf"{_START.pattern}|(?<![\w./@-])www\.(?=[\w-]+\.\w)", re.I)
_END: Final = re.compile(
    r'[\s"`]|<(?!(?!(?:br|p|a|b|i)>)[\w.-]{1,60}>)|\]\(|&(?:nbsp|e[mn]sp|lt|gt|quot);'
    r"|[,;|](?=https?://|www\.)|(?<=[a-z\d])(?=https?://)"
    # Such a mark can be part of a Chinese or Japanese title, but not of what is typed in ASCII.
    rf"|(?<=[\x00-\x7f])[{_WIDE_MARKS}]|(?<=[\w.])[{_PICTOGRAPHS}]|[{_WIDE_MARKS}](?=https?://)",
    re.IGNORECASE,
)
_OPENERS: Final = {")": "(", "]": "[", "}": "{", ">": "<", "\uff09": "\uff08", "\u300b": "\u300a"}
_BRACKET: Final = re.compile(f"[{re.escape(''.join([*_OPENERS, *_OPENERS.values()]))}]")
_STRAY: Final = re.compile(rf"[.,;:!'*|\\{_WIDE_MARKS}]")
_EMPHASIS: Final = re.compile(r"(_+|~+)$")  # a URL may end in these, unless they also open it
_LONGEST: Final = 8200  # a little over what can be requested

_PLAIN: Final = re.compile(r"https?://(?!.*://)[\w./:@%#?=&~+-]*[\w/=]", re.ASCII)
_HOST: Final = r"(?:[\w{}-]{1,63}\.){1,9}[a-z][a-z0-9-]{1,23}(?::\d+)?"
LOOKS_LIKE_URL: Final = re.compile(
    rf"[a-z][a-z0-9+.-]{{0,20}}://\S*|{_HOST}([/?#]\S*)?"
    r"|(localhost|\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\])(:\d+)?(/\S*)?",
    re.IGNORECASE,
)
# An address with no scheme, where one could begin. Not within a query, which may list names.
_BARE: Final = re.compile(rf"(?:^|(?<=[\s{_WIDE_MARKS}]))(?={_HOST}(?![\w@]))", re.IGNORECASE)
_FILE_NAME: Final = re.compile(r"[\w.-]+\.(pdf|html?|php|json|js|css|txt|md|ya?ml|zip|png)\b(?!\.)")
_JOINED: Final = re.compile(rf"[,;|](?={_HOST}(?:[/,;|\s]|$))(?![\w-]+\.(?:js|css|json)\b)")
_BETWEEN: Final = re.compile(rf"[\s,;|/&{_WIDE_MARKS}]*(?:(?:and|or)\s+)?")
_LINK: Final = re.compile(
    r'\[[^\[\]]{0,500}\](?=\((?:https?://|www\.))|(?<=")\s*[,;]\s*"[^"]{0,500}"\)$', re.IGNORECASE
)
_INVISIBLE: Final = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
UNCLEAR: Final = "(unclear) "  # before an address whose end cannot be told, so that it is no URL


def urls_in(text: str, *, with_www: bool = False) -> Iterator[tuple[int, int]]:
    """The spans of the http(s) URLs in any text, less the punctuation around them."""
    end = 0
    while found := (_START_OR_WWW if with_www else _START).search(text, end):
        end = max(_end_of(text, found.start()), found.end())
        if end > found.end():
            yield found.start(), end


def listed_urls(value: str, *, typed: bool = True) -> list[str]:
    """The URLs in a field that is meant to hold one. Text with none comes back as it is.

    A program wrote what is not `typed`, so there a last full stop or a lone space is the URL's own.
    """
    text = value.strip()
    if _PLAIN.fullmatch(text) or len(text) > 25 * _LONGEST:
        return [text]
    text = _LINK.sub("", _INVISIBLE.sub("", text))  # a link's label may show a shortened URL
    if "?" not in text:
        text = _JOINED.sub(" ", text)
    spans = list(_with_bare_ones(text))
    if len(spans) != 1:
        return list(dict.fromkeys(text[start:end] for start, end in spans)) or [value]
    start, end = spans[0]
    url, rest = text[start:end], text[end:]
    if rest == "." and not typed:
        return [url + rest]
    if "/" not in url and re.match(r"[\s,;]+[A-Za-z]", rest):  # words, as in `Node.js server`
        return [text]
    has_path = re.search(r"[^/]/.*[^/]$|\?", url)
    if has_path and re.fullmatch(r"( [\w%()-]+)* [\w%()-]+[/=.]\w\S*", rest):  # `/My File.pdf`
        return [url + rest]
    if has_path and re.fullmatch(r" [A-Za-z\d]\S*", rest):
        return [UNCLEAR * typed + url + rest]
    if rest[:1] in ('"', "`", "<") and rest[1:2].isalnum() and not start and ">" not in rest:
        return [text]  # as in `?q={"a":1}`
    return [url]


def _with_bare_ones(text: str) -> Iterator[tuple[int, int]]:
    """One with no scheme counts at the start or just after another, and not within a remark."""
    end = 0
    while end < len(text):
        gap = _BETWEEN.match(text, end) if end else None
        start = gap.end() if gap else 0
        is_bare = _BARE.match(text, start) and not (end and _FILE_NAME.match(text, start))
        if not is_bare or _START.match(text, start):
            found = _START.search(text, end)
            if not found:
                return
            start = found.start()
        end = max(_end_of(text, start), start + 1)
        yield start, end


def _end_of(text: str, start: int) -> int:
    stop = _END.search(text, start + 1, start + _LONGEST)
    end = stop.start() if stop else min(len(text), start + _LONGEST)
    if emphasis := _EMPHASIS.search(text[max(start - 3, 0) : start]):
        closing = text.rfind(emphasis[0], start, end)
        if closing > start and not re.search(r"[\w/]", text[closing + len(emphasis[0]) : end]):
            end = closing
    opened: list[str] = []
    paired = start
    for bracket in _BRACKET.finditer(text, start, end):
        if bracket[0] not in _OPENERS:
            opened.append(bracket[0])
        elif opened and opened.pop() == _OPENERS[bracket[0]]:
            paired = bracket.end()
        else:
            end = bracket.start()
            break
    # An ellipsis stays: it marks a URL that was cut for display, which cannot be checked.
    while end > paired and _STRAY.match(text, end - 1) and not text.endswith("...", start, end):
        end -= 1
    return end
