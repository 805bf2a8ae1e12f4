from collections import Counter
from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prober.outcomes import Reason
from prober.urls import Url, host_of, origin_of, parse_listed, request_form

REQUESTED = {
    "HTTPS://Acme.Test:443/A/../B#top": "https://acme.test/B",
    "  acme.test/a b?q=1,2 \n": "https://acme.test/a%20b?q=1,2",
    "acme.test:8080/mcp": "https://acme.test:8080/mcp",
    "//acme.test/x": "https://acme.test/x",
    "https://ada:secret@acme.test": "https://acme.test/",
    "https://bücher.test/größe": "https://xn--bcher-kva.test/gr%C3%B6%C3%9Fe",
    "https://acme.test/a%28b%29%2Fc": "https://acme.test/a%28b%29%2Fc",
    "https://acme.test/a/?utm_source=x": "https://acme.test/a/?utm_source=x",
    "https://acme.test/a.git?x=1": "https://acme.test/a.git?x=1",
    "https://acme.test/@ada/tool": "https://acme.test/@ada/tool",
    "https://under_score.acme.test": "https://under_score.acme.test/",
    "git+https://www.GitHub.com/Acme/Tool.git?tab=readme": "https://github.com/Acme/Tool",
    "http://github.com/acme/tool": "https://github.com/acme/tool",
    "http://github.com:8080/acme/tool": "http://github.com:8080/acme/tool",
}
SAME = [
    ("https://acme.test/a", "https://ACME.test:443/a/#top"),
    ("https://acme.test/a?x=1", "https://acme.test/a/?utm_source=s&x=1&utm_medium=m"),
    ("http://acme.test", "http://acme.test:80/?utm_campaign=c"),
    ("https://github.com/acme/tool", "git+https://www.github.com/Acme/Tool.git/?tab=readme"),
    ("https://gitlab.com/acme/tool/-/tree/main", "gitlab.com/ACME/tool/-/tree/main/"),
]
DIFFERENT = [
    ("https://acme.test/a", "http://acme.test/a"),
    ("https://acme.test/a", "https://acme.test/A"),
    ("https://acme.test/a", "https://www.acme.test/a"),
    ("https://acme.test/a", "https://acme.test:8443/a"),
    ("https://acme.test/a", "https://acme.test/a.git"),
    ("https://acme.test/a?x=1", "https://acme.test/a?x=2"),
    ("https://acme.test/a", "https://acme.test/a?autm_x=1"),
    ("https://github.com/acme/tool/tree/main/A", "https://github.com/acme/tool/tree/main/a"),
]
CLASSES = {
    "repository": [
        "github.com/acme/mcp",
        "www.github.com/acme/tool/tree/main/docs/x",
        "gitlab.com/group/subgroup/tool",
        "codeberg.org/acme/tool",
        "git.sr.ht/~acme/tool",
    ],
    "hosted_endpoint": [
        "acme.test/mcp",
        "acme.test/v1/SSE/",
        "acme.test/a2a/tasks",
        "acme.test/.well-known/agent.json",
        "acme.test/.well-known/agent-card.json",
        "api.acme.test",
        "mcp.acme.test",
        "weather-mcp.acme.test",
        "mcp-weather.acme.test",
    ],
    "homepage": [
        "acme.test",
        "github.com/acme",
        "github.com/topics/agents",
        "notgithub.com/acme/tool",
        "hub.docker.com/r/mcp/tool",
        "mcp.acme.test/docs/start",
        "acme.test/mcp-server",
        "acme.test/?path=/mcp",
        "apis.acme.test",
        "www.mcp.test",
        "mcpherson.test",
    ],
}
UNCHECKABLE = {
    "no_url": [None, "", " \t\n"],
    "template": [
        "https://{tenant}.acme.test/mcp",
        "https://acme.test/mcp?key={API_KEY}",
        "https://acme.test/%7Btenant%7D",
        "https://<your-host>/mcp",
        "https://example.com/mcp",
        "https://api.example.org",
        "https://your-host.com",
        "http://localhost:{port}/mcp",
        "https://{name}.trycloudflare.com",
    ],
    "temporary_tunnel": [
        "a-b.trycloudflare.com",
        "https://a.ngrok-free.app",
        "https://a.ngrok.io.",
    ],
    "private_address": [
        "http://localhost:3000",
        "localhost:3000/mcp",
        "http://app.localhost.",
        "http://127.1",
        "http://2130706433",
        "http://0x7f.0.0.1",
        "http://0.0.0.0:8000",
        "http://192.168.1.1",
        "http://[::1]:8000",
        "http://[::ffff:10.0.0.1]",
        "ws://localhost:3000",
    ],
    "invalid_url": [
        "n/a",
        "TBD",
        "/docs",
        "ada@acme.test",
        "mailto:ada@acme.test",
        "javascript:alert(1)",
        "file:///etc/hosts",
        "ftp://acme.test/x",
        "https://",
        "https://...",
        "https://a b.test",
        "https://acme.test:99999",
        "https://acme.test/\0",
        "https://acme.test/\ud800",
        f"https://{'a' * 64}.test",
        f"https://acme.test/{'a' * 9000}",
    ],
}


def rows(table):
    return [(key, value) for key, values in table.items() for value in values]


@pytest.mark.parametrize(("listed", "requested"), REQUESTED.items())
def test_the_url_requested(listed, requested):
    assert parse_listed(listed).text == requested


@pytest.mark.parametrize(("one", "other"), SAME)
def test_spellings_of_one_url(one, other):
    assert parse_listed(one).ring == parse_listed(other).ring


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_urls(one, other):
    assert parse_listed(one).ring != parse_listed(other).ring


@pytest.mark.parametrize(("url_class", "listed"), rows(CLASSES))
def test_class(url_class, listed):
    assert parse_listed(listed).url_class == url_class


@pytest.mark.parametrize(("reason", "listed"), rows(UNCHECKABLE), ids=lambda x: ascii(x)[:40])
def test_uncheckable(reason, listed):
    assert parse_listed(listed) == Reason(reason)


def test_an_allowed_network_makes_its_addresses_checkable():
    allowed = (ip_network("10.1.0.0/16"),)
    assert parse_listed("http://10.1.2.3/", allowed).host == "10.1.2.3"
    assert parse_listed("http://10.2.2.3/", allowed) == Reason.PRIVATE_ADDRESS


@pytest.mark.parametrize(
    ("url", "origin", "host"),
    [
        ("HTTP://Acme.Test.:8080/a", "http://acme.test.:8080", "acme.test"),
        ("http://a/b/c", "http://a", "a"),
        ("https://[2001:DB8::1]:8443", "https://[2001:db8::1]:8443", "[2001:db8::1]"),
    ],
)
def test_origin_and_host(url, origin, host):
    assert (origin_of(request_form(url)), host_of(request_form(url))) == (origin, host)


def test_ring_positions_never_change():
    """Stored cycles point into the ring, so a new hash would break the rotation."""
    assert parse_listed("https://acme.test/a").ring == 8916867593456678409


def test_similar_urls_spread_evenly_over_the_ring():
    sixteenths = Counter(parse_listed(f"acme.test/{n}").ring >> 59 for n in range(16_000))
    assert sorted(sixteenths) == list(range(16))
    assert sum((count - 1000) ** 2 / 1000 for count in sixteenths.values()) < 37.7  # p = 0.001


PIECES = [
    *("https://", "http://", "git+", "www.", "github.com", "acme.test", "[::1]", "8.8.8.8"),
    *(".git", "..", "utm_a=1", "%2e", "%", "%7B", ":443", "xn--", "ß", "\u3002", "\ud800"),
    *"/?#@:.&=\\ \t\n{}<>|^`'\"aZ0",
]
SOUP = st.builds(
    str.__add__,
    st.sampled_from(["", "https://acme.test/", "https://github.com/a/"]),
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
)


@given(SOUP | st.text())
def test_any_text_gives_a_reason_or_a_url_that_is_safe_to_send(listed):
    url = parse_listed(listed)
    if not isinstance(url, Url):
        assert url in UNCHECKABLE
        return
    assert all("!" <= character <= "~" for character in url.text)
    assert request_form(url.text) == url.text
    assert host_of(url.text) == url.host
    assert 0 <= url.ring < 2**63


@given(SOUP)
def test_the_url_requested_is_the_same_url(listed):
    if isinstance(url := parse_listed(listed), Url):
        assert parse_listed(url.text) == url


@given(
    host=st.from_regex(r"[a-w]{1,8}\.test", fullmatch=True),
    path=st.from_regex(r"(/[a-zA-Z0-9_~-]{1,5}){0,3}", fullmatch=True),
    recase=st.sampled_from([str.lower, str.upper, str.title]),
    extras=st.tuples(*(st.sampled_from(["", x]) for x in (":443", "/", "?utm_id=1", "#top"))),
)
def test_decoration_never_changes_a_urls_identity(host, path, recase, extras):
    plain = parse_listed(f"https://{host}{path}")
    decorated = parse_listed(f"https://{recase(host)}{extras[0]}{path}{''.join(extras[1:])}")
    assert (decorated.key, decorated.url_class) == (plain.key, plain.url_class)


@given(
    st.text("axn-0.", min_size=1, max_size=8),
    st.sampled_from([".test", ".example.com", ".localhost", ".github.com", ""]),
    st.text("aZ/._-~@", max_size=10),
)
def test_the_quick_way_for_plain_urls_agrees_with_the_parser(name, domain, path):
    rest = f"://{name}{domain}/{path}"
    assert parse_listed(f"https{rest}") == parse_listed(f"HTTPS{rest}")
