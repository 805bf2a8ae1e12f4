"""The programs that a listing says it works with."""

import re
from typing import Final

CLIENTS: Final = {
    "claude-desktop": "Claude Desktop",
    "claude-code": "Claude Code",
    "chatgpt": "ChatGPT",
    "cline": "Cline",
    "codex": "Codex",
    "cursor": "Cursor",
    "gemini-cli": "Gemini CLI",
    "openclaw": "OpenClaw",
    "vs-code": "VS Code",
    "windsurf": "Windsurf",
}
_BY_NAME: Final = {name: key for key, name in CLIENTS.items()} | {
    "VSCode": "vs-code",
    "Visual Studio Code": "vs-code",
}
# Case matters: a database has a cursor.
_NAME: Final = re.compile(rf"\b({'|'.join(_BY_NAME)})\b")
_LOOK_BACK: Final = 160
_PRODUCT: Final = r"[A-Z][\w.'-]*+(?: [A-Z][\w.-]*+){0,2}(?: app| desktop| extension)?"
_AND: Final = r"(?:,? (?:and|or|&) |, ?| ?/ ?)"
# What may stand between a claim and a name: "tools like", and the earlier names of a list.
_BETWEEN: Final = (
    r"(?:(?:[\w-]+ ){0,3}(?:clients?|tools|assistants?|agents?|apps|applications|platforms|editors"
    r"|IDEs|environments|hosts|models|LLMs)(?:,? (?:like|such as|including) |: | \())?"
    rf"(?:{_PRODUCT}{_AND}){{0,8}}(?:the |your |both )?(?:(?:OpenAI|Anthropic|Google)(?:'s)? )?$"
)
_CLAIM_BEFORE: Final = re.compile(
    r"\b(?i:for|in|inside|within|into|supports|supporting|integrates|connects?|enhances?|lets?"
    r"|gives|(?:enabl|allow|empower)(?:es?|s|ing)?|clients? (?:like|such as|including)"
    r"|(?:works?|working|compatible|compatibility|integrat\w+|use|used|usable|tested)"
    r"(?: \w+ly| well)? with"
    rf"|(?:integrat|connect)\w+ [^.;:]{{1,50}} (?:with|to)) {_BETWEEN}"
)
# "Through Cursor" is where a person works, but "through ChatGPT" may be what the listing calls.
_WAY_IN: Final = re.compile(rf"\b(?i:via|through) {_BETWEEN}")
_ALSO_CALLED: Final = frozenset({"ChatGPT", "Codex", "Gemini CLI"})
_CLAIM_AFTER: Final = re.compile(
    r"(?: IDE| CLI)?[ -](?:compatible|ready|integration|plugin|extension|skills?|users)\b", re.I
)
# "A ChatGPT alternative", "the Codex API" and "Cursor chat history" are about the product.
_ABOUT_IT: Final = re.compile(
    r"[ -](?:alternatives?|clones?|replacements?|competitors?|killer|based|like|style|inspired"
    r"|powered|pagination|API|SDK|network|protocol|history|chats?|conversations?|logs|exports?"
    r"|answers|responses|search|results|rankings?|visibility)\b",
    re.I,
)
_DENIAL: Final = re.compile(
    r"(?i:\b(?:not|no|without|unlike|except|instead of|similar to|alternatives? (?:to|for)"
    rf"|(?:replacement|substitute) for)|n['\u2019]t)\b[^.;,]{{0,30}}?{_BETWEEN}"
)
# A tool for search visibility says where a brand "appears", and does not run there.
_SEEN_IN: Final = re.compile(
    r"\b(?i:(?:appear|surface|rank|mention|citation)(?:s|d|ed|ings?)?|cited|visib\w+|shows? up)"
    rf" (?:in|inside|within) {_BETWEEN}"
)
# Codex is also a source of blockchain data, and a storage network.
_OTHER_CODEX: Final = re.compile(r"blockchain|on-?chain|crypto|defi\b|web3|decentrali", re.I)
_OPENAIS_CODEX: Final = re.compile(r"OpenAI|Codex CLI|Claude|Cursor")


def clients_named_in(description: str) -> frozenset[str]:
    """Those that a description says its listing works with. A mere mention is no such claim."""
    named = {_BY_NAME[found[1]] for found in _NAME.finditer(description) if _is_claim(found)}
    if "codex" in named and _is_another_codex(description):
        named.remove("codex")
    return frozenset(named)


def _is_another_codex(description: str) -> bool:
    return bool(_OTHER_CODEX.search(description)) and not _OPENAIS_CODEX.search(description)


def _is_claim(name: re.Match[str]) -> bool:
    before = name.string[max(name.start() - _LOOK_BACK, 0) : name.start()]
    if _ABOUT_IT.match(name.string, name.end()) or _DENIAL.search(before):
        return False
    if name[1] == "ChatGPT" and _SEEN_IN.search(before):
        return False
    if name[1] not in _ALSO_CALLED and _WAY_IN.search(before):
        return True
    return bool(_CLAIM_AFTER.match(name.string, name.end()) or _CLAIM_BEFORE.search(before))
