import pytest
from hypothesis import given
from hypothesis import strategies as st

from census.scrubbing import MAX_DESCRIPTION, scrub_description, scrub_url, scrubbed_listing
from prober.outcomes import Reason
from prober.urls import parse_listed


@pytest.mark.parametrize(
    "address",
    [
        "ada@acme.test",
        "Ada.O'Neil+mcp@mail.acme.co.uk",
        "12345678@qq.com",
        "ada@163.com",
        "josé@españa.test",
        "mailto:ada@acme.test",
        "ada＠acme.test",
        "ada%40acme.test",
        "ada\u200b@acme.test",
        "ada [at] acme [dot] test",
        "ada(at)acme.test",
        "ada at acme dot test",
    ],
)
def test_an_email_address_is_masked(address):
    assert scrub_description(f"Write to {address}. Thanks") == "Write to [email]. Thanks"


@pytest.mark.parametrize(
    "number",
    [
        "+1 415-555-2671",
        "+14155552671",
        "+1 (415) 555-2671",
        "(415) 555-2671",
        "415-555-2671",
        "415.555.2671",
        "415 555 2671",
        "555-123-4567",
        "1-800-555-0199",
        "+44 20 7946 0958",
        "+44 (0)20 7946 0958",
        "(+44) 20 7946 0958",
        "0044 20 7946 0958",
        "020 7946 0958",
        "07700 900123",
        "+49 30 901820",
        "030/12345678",
        "06 12 34 56 78",
        "+33 6.12.34.56.78",
        "+91 98765 43210",
        "+86 138 0013 8000",
        "138-0013-8000",
        "+81-3-1234-5678",
        "(11) 91234-5678",
        "+1\u00a0415\u2011555\u20112671",
    ],
)
def test_a_phone_number_is_masked(number):
    assert scrub_description(f"Support: {number}. v2.10.3") == "Support: [phone]. v2.10.3"


@pytest.mark.parametrize(
    "text",
    [
        "v2.10.3, 1.0.0-beta.12, 2025.10.01, 10.0.19041.1234 and 1.0.0+20130313144700",
        "From 2021-05-19 to 01.10.2026, 10/01/2026, 2014-2025 and 2026-10-01 12:30:45",
        "1,000,000 pages, 241560546 downloads, 1 000 000 rows and +10 000 000 users",
        "Sizes 256 512 1024 and 200 400 1000",
        "Listens on 192.168.100.200:8080 and 127.0.0.1",
        "CVE-2024-1234567, ISO 27001 2022, ISBN 978-3-16-148410-0, 4155552671 tokens",
        "123e4567-e89b-12d3-a456-426614174000 and arXiv 2310.06825",
        "npx @acme/notes@1.2.3, notes@latest, notes@1.0.0-beta.rc and notes@2.x",
        "Powered by @modelcontextprotocol/sdk and @acme.io/kit",
        "Clone git@github.com:acme/notes.git; icon@2x.png; @triton.jit",
        "https://medium.test/@ada.writes and https://a.test/415-555-2671",
        "Look at this dot product, sorted by name",
        "Call 10 000 000 APIs, or call 2014-2025 archives",
    ],
)
def test_what_only_looks_personal_survives(text):
    assert scrub_description(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Keeps notes by @ada", "Keeps notes"),
        ("Keeps notes by @ada.", "Keeps notes."),
        ("Keeps notes (by @ada) and more", "Keeps notes and more"),
        ("Keeps notes - by @ada-l", "Keeps notes"),
        ("Keeps notes. Built by @ada and @bo. Fast.", "Keeps notes. Fast."),
        ("By @ada: keeps notes", "keeps notes"),
        ("Notes by [@ada](https://x.test/ada), in Go", "Notes, in Go"),
        ("by @ada", None),
        ("Call 4155552671 now", "Call [phone] now"),
        ("Call +1 415-555-2671 24/7", "Call [phone] 24/7"),
        ("(415-555-2671) or 415-555-2672/415-555-2673", "([phone]) or [phone]/[phone]"),
        ("Since 2019 415-555-2671", "Since 2019 [phone]"),
        ("Tel.415-555-2671", "Tel.[phone]"),
        ("联系ada@acme.test或电话13800138000获取", "联系[email]或电话[phone]获取"),
        ("Use postgres://ada:hunter2@db.test/x", "Use postgres://db.test/x"),
        ("\x1b[31mRed\x1b[0m\r\nline\x1b]0;title\x07", "Red line\ufffd]0;title\ufffd"),
    ],
)
def test_descriptions(text, expected):
    assert scrub_description(text) == expected


@pytest.mark.parametrize("before", range(MAX_DESCRIPTION - 20, MAX_DESCRIPTION + 420, 11))
def test_shortening_leaves_no_part_of_an_address(before):
    scrubbed = scrub_description("x " * (before // 2) + "ada@acme.test " + "y " * 300)
    assert "ada" not in scrubbed
    assert len(scrubbed) <= MAX_DESCRIPTION


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        (" https://a.test/x?y=1#z\n", "https://a.test/x?y=1#z"),
        ("https://ada:p@ss@a.test/@b", "https://a.test/@b"),
        ("git+https://ada@github.com/a/b.git", "git+https://github.com/a/b.git"),
        ("https://a.test?to=x@y", "https://a.test?to=x@y"),
        ("https://a.test/mcp?api_key=0123456789abcdef01&v=2", "https://a.test/mcp?v=2"),
        ("https://a.test/mcp?token=0123456789abcdef01", "https://a.test/mcp"),
        (
            "https://a.test/?api_key=YOUR_API_KEY_GOES_HERE",
            "https://a.test/?api_key=YOUR_API_KEY_GOES_HERE",
        ),
        ("ada:hunter2@a.test/x", "[credentials]@a.test/x"),
        ("mailto:ada@a.test", "[email]"),
        ("", None),
    ],
)
def test_urls_lose_only_credentials(listed, kept):
    assert scrub_url(listed) == kept


@pytest.mark.parametrize(
    ("listed", "reason"),
    [
        ("https://{user}:{password}@a.test/", Reason.TEMPLATE),
        ("https://a.test/?key={key}", Reason.TEMPLATE),
        ("ada@a.test", Reason.INVALID_URL),
        ("ada:hunter2@a.test/x", Reason.INVALID_URL),
        ("https://a.test/" + "x" * 9000, Reason.INVALID_URL),
        ("https://a.test/\x1b[2J", Reason.INVALID_URL),
        (["https://a.test/"], Reason.INVALID_URL),
    ],
)
def test_scrubbing_makes_no_url_checkable(listed, reason):
    assert parse_listed(scrub_url(listed)) is reason


def test_every_field_is_scrubbed_and_others_are_dropped():
    fields = dict.fromkeys(("name", "source", "kind", "id", "category", "author"), "ada@a.test")
    assert "ada" not in repr(scrubbed_listing(fields))


@pytest.mark.parametrize(
    ("written", "kind"), [("MCP Server", "mcp_server"), ("My Kind", "My Kind")]
)
def test_our_kinds_are_known_in_any_spelling(written, kind):
    assert scrubbed_listing({"kind": written}).kind == kind


@given(st.lists(st.sampled_from(["by @a", "a@b.cc", "+1 415 555 2671", *" .,(1\0\x1b\ud800\n@"])))
def test_scrubbed_text_is_printable_and_scrubbing_again_finds_no_contact(parts):
    once = scrub_description("".join(parts)) or ""
    assert once.isprintable()
    assert "a@b.cc" not in once
