import pytest

from common.errors import InputError
from common.version import VERSION
from prober.settings import ProberSettings


def load(**values):
    return ProberSettings.load({f"OBSERVATORY_{name}": value for name, value in values.items()})


def test_defaults():
    settings = load(TIMEOUT=" ")
    assert (settings.timeout, settings.recheck_after) == (15, 60)
    assert (settings.outage_patience, settings.max_wait) == (900, 900)
    assert (settings.concurrency, settings.connect_rate) == (500, 500)
    assert settings.host_intervals == {"huggingface.co": 3}
    assert settings.allow_networks == ()


def test_lists():
    settings = load(HOST_INTERVALS="A.test.=2.5, b.test = 4,", ALLOW_NETWORKS="10.1.2.3/8, ::1")
    assert settings.host_intervals == {"huggingface.co": 3, "a.test": 2.5, "b.test": 4}
    assert list(map(str, settings.allow_networks)) == ["10.0.0.0/8", "::1/128"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("TIMEOUT", value) for value in ("0", "-1", "nan", "inf", "15s", "1,5")],
        *[("CONCURRENCY", value) for value in ("0", "-1", "2.5", "many")],
        *[("HOST_INTERVALS", value) for value in ("a.test", "a.test=0.5", "https://a.test=3")],
        *[("CONTACT", value) for value in ("me", "a@b.test\r\nX: y", "ü@b.test")],
        ("ALLOW_NETWORKS", "intranet"),
        ("NAMESERVERS", "dns.test"),
        ("NAMESERVERS", "10.0.0.0/8"),
        ("NAMESERVERS", "127.0.0.1:99999"),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^OBSERVATORY_{name}: "):
        load(**{name: value})


def test_the_user_agent_carries_the_contact():
    assert load(CONTACT="ops@a.test").user_agent == f"AgentObservatory/{VERSION} (+ops@a.test)"


def test_the_environment_wins_over_the_dotenv_file(tmp_path, monkeypatch):
    lines = "\ufeffOBSERVATORY_TIMEOUT=7\r\nOBSERVATORY_MAX_WAIT=8\r\nOBSERVATORY_VANTAGE='a b'\r\n"
    (tmp_path / ".env").write_bytes(lines.encode())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OBSERVATORY_MAX_WAIT", "9")
    settings = ProberSettings.load()
    assert (settings.timeout, settings.max_wait, settings.vantage) == (7, 9, "a b")
