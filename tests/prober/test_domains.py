import pytest

from prober.domains import is_handed_out, platform_of, registrable_domain


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("mcp.acme.com", "acme.com"),
        ("a.b.acme.co.uk", "acme.co.uk"),
        ("notes.vercel.app", "vercel.app"),
        ("a.acme.test", "acme.test"),
        ("x.b.acme.test", "acme.test"),
        ("acme.test", "acme.test"),
        ("localhost", "localhost"),
        ("co.uk", "co.uk"),
        ("192.0.2.7", "192.0.2.7"),
        ("[2001:db8::1]", "[2001:db8::1]"),
        ("[::ffff:192.0.2.7]", "[::ffff:192.0.2.7]"),
    ],
)
def test_the_registrable_domain(host, domain):
    assert registrable_domain(host) == domain


@pytest.mark.parametrize(
    ("host", "platform"),
    [
        ("notes.vercel.app", "Vercel"),
        ("notes.up.railway.app", "Railway"),
        ("notes.eastus.cloudapp.azure.com", "Azure"),
        ("server.smithery.ai", "Smithery"),
        ("learn.azure.com", None),
        ("vercel.com", None),
        ("notvercel.app", None),
        ("vercel.app.acme.test", None),
    ],
)
def test_the_platform_comes_from_whole_labels(host, platform):
    assert platform_of(host) == platform


@pytest.mark.parametrize(
    ("host", "handed_out"),
    [
        ("anyone.up.railway.app", True),
        ("anyone.duckdns.org", True),
        ("railway.app", False),
        ("duckdns.org", False),
        ("mcp.acme.com", False),
    ],
)
def test_a_name_below_a_platform_is_handed_out(host, handed_out):
    assert is_handed_out(host) is handed_out
