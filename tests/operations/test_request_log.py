"""The log of requests."""

from datetime import UTC, datetime

from prober.http.sent import Purpose, Sent
from storage.requests import log_requests, requests_to

START = 1_790_000_000.0


def sent(host, after=0.0, path="/", purpose=Purpose.CHECK, status=200):
    return Sent(START + after, host, f"https://{host}{path}", purpose, status, "home")


def test_a_domain_has_its_subdomains_and_a_batch_stored_twice_counts_once(database):
    ours = [sent("a_b.test"), sent("api.a_b.test", 0.25, status=None), sent("a_b.test", 1.5)]
    others = [sent("not-a_b.test"), sent("x.axb.test"), sent("a_b.test.example")]
    for _ in range(2):
        with database.write() as connection:
            log_requests(connection, [*others, *reversed(ours), ours[0]])
            log_requests(connection, [])
    with database.read() as connection:
        assert list(requests_to(connection, "a_b.test", None)) == ours
        since = datetime.fromtimestamp(START + 0.25, UTC)
        assert list(requests_to(connection, "a_b.test", since)) == ours[1:]


def test_no_token_enters_the_log(database):
    requests = [
        sent("a.test", 0, "/census.json?sig=hunter2", Purpose.DOWNLOAD),
        sent("a.test", 1, "/mcp?api_key=hunter2hunter2hunter2&page=2"),
        sent("a.test", 2)._replace(url="https://ada:hunter2@a.test/"),
    ]
    with database.write() as connection:
        log_requests(connection, requests)
        logged = [x.url for x in requests_to(connection, "a.test", None)]
    assert logged == ["https://a.test/census.json", "https://a.test/mcp?page=2", "https://a.test/"]
