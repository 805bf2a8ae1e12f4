"""Telling phone numbers from the versions, dates and counts that look like them."""

import re
from typing import Final

_DIGITS: Final = re.compile(r"\d(?:[\s().\-/\u2010-\u2015]{0,3}\d){6}")
_CANDIDATE: Final = re.compile(
    r"(?<![A-Za-z\d_=$€£@+])(?<!\d[.-])"
    r"\(?[+\uff0b]? ?\(?\d(?:(?:[ \xa0]?[().\-/\u2010-\u2015]{1,2}[ \xa0]?|[ \xa0])?\d){6,24}"
)
_WHOLE_NUMBER: Final = re.compile(r"(?![A-Za-z_%]|[.,]?\d)|(?=x\d|ext)")
_CUE: Final = re.compile(
    r"(\b(call|dial|text|ring|contact|reach)( (us|me))?|\b(tel|t[eé]l[eé](phone|fono?)|phone|mobile"
    r"|cell|fax|whatsapp|sms|hotline)|电话|手机|電話|전화)( (at|on|number|no))?[\s.:#\uff1a-]*$",
    re.IGNORECASE,
)
_IN_A_NAME: Final = re.compile(r"[A-Za-z](\S*/|[.-])$|#$")  # a path, a version or an id
# How every known form begins. It spares a long row of figures the slower tests.
_OPENING: Final = re.compile(r"[(+\uff0b]|0 ?0? ?[1-9]|(1\D?)?\(?\d{3}\D+\d{3}")
_DATED: Final = re.compile(
    r"(19|20)\d\d([-./])[01]?\d\2[0-3]?\d\b|\d\d?([-./])\d\d?\3(19|20)\d\d\b"
)
_NORTH_AMERICAN: Final = re.compile(
    r"(1[ .-]?)?(\(\d{3}\) ?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[.-]|[2-9]\d\d[/-]\d{3} )\d{4}"
)
_SPACED: Final = re.compile(r"(1 )?[2-9]\d\d [2-9]\d\d \d{4}")
# Most countries write a national number with a leading zero, which no count has.
_TRUNK: Final = re.compile(r"\(?0[1-9]\d{0,3}\)?([ ./-]{1,3}\d{2,8}){1,4}")
_OTHER_NATIONAL: Final = re.compile(r"1[3-9]\d[ -]\d{4}[ -]\d{4}|\(\d\d\) ?\d{4,5}-\d{4}")


def mask_phones(text: str) -> str:
    if not _DIGITS.search(text):
        return text
    kept, at = [], 0
    while found := _CANDIDATE.search(text, at):
        start, end = _number_in(text, found)
        kept += [text[at:start], "[phone]" if end > start else ""]
        at = end
    return "".join([*kept, text[at:]])


def _number_in(text: str, found: re.Match[str]) -> tuple[int, int]:
    """The number that these digits begin with; if none, an empty span after their first group."""
    start = found.start() + (found[0][0] == " " or (found[0][0] == "(" and ")" not in found[0]))
    ends = [start + group.end() for group in re.finditer(r"\d+", text[start : found.end()])]
    whole = [end for end in reversed(ends) if _WHOLE_NUMBER.match(text, end)]
    before = text[max(0, start - 60) : start]
    cued = _CUE.search(before) is not None
    in_a_name = text[start].isdigit() and _IN_A_NAME.search(before)
    if not cued and (in_a_name or not _OPENING.match(text, start)):
        return ends[0], ends[0]
    # A number of a known form first, so that the "24" of a following "24/7" is left alone.
    for loosely in (False, True):
        for end in whole:
            if _is_phone(text[start:end], cued=cued, loosely=loosely):
                return start, end
    return ends[0], ends[0]


def _is_phone(written: str, *, cued: bool, loosely: bool) -> bool:
    written = re.sub(r"[\u2010-\u2015]", "-", written).replace("\xa0", " ")
    digits = re.sub(r"\D", "", written.replace("(0)", ""))
    if not 7 <= len(digits) <= 17 or _DATED.match(written):
        return False
    if written.lstrip("(").startswith(("+", "\uff0b", "00")):
        return _is_international(digits.removeprefix("00"), loosely) or (cued and loosely)
    if loosely:
        return cued and not re.fullmatch(r"\d{1,3}([ .]000)+|\d{4}-\d{4}", written)
    if _SPACED.fullmatch(written):
        sizes = all(int(group) % 50 == 0 or int(group) % 64 == 0 for group in written.split())
        return cued or (not sizes and _is_international(f"1{digits[-10:]}", loosely))
    return bool(
        _NORTH_AMERICAN.fullmatch(written)
        or _OTHER_NATIONAL.fullmatch(written)
        or (_TRUNK.fullmatch(written) and 10 <= len(digits) <= 12)
    )


def _is_international(digits: str, loosely: bool) -> bool:
    import phonenumbers  # slow to load, and most files never need it

    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return False
    if loosely:
        verdict = phonenumbers.is_possible_number_with_reason(number)
        return verdict == phonenumbers.ValidationResult.IS_POSSIBLE and "000000" not in digits
    return phonenumbers.is_valid_number(number)
