"""Reading a domain or a time as an operator types it."""

from datetime import UTC, datetime, timedelta

from common.errors import InputError
from prober.urls import host_of, request_form
from scheduler.settings import duration


def typed_domain(text: str) -> str:
    """From `Acme.test`, `*.acme.test` or a URL."""
    text = text.strip().lstrip("*.")
    url = request_form(text if "://" in text else f"https://{text}")
    if not url or not {".", ":"} & set(host_of(url)):
        raise InputError(f"{text!r} is not a domain such as acme.example")
    return host_of(url)


def typed_span(option: str, text: str) -> timedelta:
    """With a unit, since whoever types `30` is unlikely to mean seconds."""
    try:
        if text.strip()[-1:].isalpha():
            return timedelta(seconds=duration(text))
    except ValueError:
        pass
    raise InputError(f"{option}: {text!r} is not a length of time such as 30d or 12h, up to 366d")


def typed_time(option: str, text: str, now: datetime) -> datetime:
    """An ISO 8601 date or time, in UTC unless it has an offset; or a length of time before now."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    try:
        return now - typed_span(option, text)
    except InputError:
        raise InputError(
            f"{option}: {text!r} is not a time such as 2026-10-04, 2026-10-04T01:30 or 7d"
        ) from None
