"""The settings of the site."""

import re
from dataclasses import dataclass

from common.settings import setting
from prober.settings import contact_address
from publish.feedback_settings import FeedbackSettings


def _site_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", text):
        raise ValueError(f"{text!r} is not an http(s) address with no query or credentials")
    return text.rstrip("/") + "/"


@dataclass(frozen=True)
class SiteSettings(FeedbackSettings):
    site_url: str | None = setting(None, _site_url)  # for citations; links stay relative
    removal_contact: str | None = setting(None, contact_address)  # else the prober's contact
    data_licence: str = setting("CC BY 4.0", str)
