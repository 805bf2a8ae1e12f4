import json
import signal
import socket
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from publish.web.answering import TRUST_SECONDS
from tests.publish.support import start_server


def fetch(address, path):
    with closing(HTTPConnection(address.removeprefix("http://"), timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_serve_export_and_report_agree(cli, sqlite, measure, do_not_list):
    measure(sqlite)
    do_not_list.write_text("login.test")
    cli.set(do_not_list=do_not_list)
    address, server = start_server(cli)
    report = cli("report", "--json").json()
    assert json.loads(fetch(address, "/api/v1/latest")[1]) == report
    assert (cli.folder / "site/index.html").as_uri() in cli("export", "site").stdout
    assert json.loads((cli.folder / "site/api/v1/latest.json").read_text()) == report
    wanted = 'observatory_cycle_urls{class="repository",outcome="responded"} 2'
    assert wanted in fetch(address, "/metrics")[1]

    cli("cycle", "withdraw", 1, "--reason", "Our resolver failed.")
    time.sleep(2 * TRUST_SECONDS)  # the command is quicker than a server is promised to be
    assert fetch(address, "/api/v1/latest")[0] == 404
    server.process.send_signal(signal.SIGTERM)
    server.finish(0)


def test_serve_starts_without_its_database_and_logs_no_visitor(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cli.set(database_url=f"postgresql://me:hunter2@localhost:{closed.getsockname()[1]}/x")
        address, server = start_server(cli)
        assert fetch(address, "/api/v1/latest")[0] == 503
        assert fetch(address, "/metrics")[0] == 200
    before = server.stderr
    with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as visitor:
        visitor.sendall(b"not HTTP\r\n\r\n")
        assert b" 400 " in visitor.recv(100)
    server.process.send_signal(signal.SIGINT)
    assert server.finish(0).stderr == before
    assert "Answering 503" in before
    assert "hunter2" not in before


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1], code=1)
    assert "already in use; choose another" in done.stderr


@pytest.mark.parametrize(
    ("name", "value"), [("SITE_URL", "javascript:alert(1)"), ("DO_NOT_LIST", "missing.txt")]
)
def test_a_bad_setting_stops_serve_at_its_start(cli, name, value):
    assert name in cli("serve", env={f"OBSERVATORY_{name}": value}, code=2).stderr


def test_export_refuses_a_folder_that_is_not_its_own(cli):
    (cli.folder / "thesis").mkdir()
    (cli.folder / "thesis/draft.txt").write_text("mine")
    assert "no earlier export" in cli("export", "thesis", code=2).stderr
    assert (cli.folder / "thesis/draft.txt").read_text() == "mine"
