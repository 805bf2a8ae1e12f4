"""nginx as the web. A URL's first path segment is the status that it gets.

It listens on every address of the benchmark's own namespace, which has only loopback.
"""

import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from string import Template
from typing import NamedTuple

import trustme

from bench.measuring import ROOT, Process, program
from tests.harness import clean_environment
from tests.services import wait_until

# A public suffix kept for local use: each name under it is a registrable domain of its own.
SUFFIX = "home.arpa"
PARAGRAPH = "<p>A made-up page about a made-up agent, with <a href='/docs'>a link</a> in it.</p>\n"
ROBOTS = "User-agent: *\nDisallow: /admin/\nDisallow: /*?session=\n"
STATUSES = (200,) * 16 + (401, 403, 404, 405)

# One protocol, cipher and curve, and no resumption: every client pays for the same handshake.
CONFIGURATION = Template("""
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 16000; }
http {
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    log_format brief '$msec $server_addr $host $uri '
        '$ssl_protocol/$ssl_curve/$ssl_cipher $http_user_agent';
    access_log access.log brief;
    default_type text/html;
    server {
        listen 443 ssl backlog=4096;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        ssl_protocols TLSv1.3;
        ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
        ssl_conf_command NumTickets 0;
        ssl_ecdh_curve X25519;
        ssl_session_tickets off;
        root $folder;
        location = /robots.txt { default_type text/plain; }
        location /200/ { try_files /page.html =500; }
        $refusals
    }
}
""")


class Hit(NamedTuple):
    at: float
    address: str
    host: str
    path: str
    tls: str
    user_agent: str


def url_of(host: str, number: int) -> str:
    return f"https://{host}.{SUFFIX}/{STATUSES[number % len(STATUSES)]}/{number}"


def one_url_each(hosts: int) -> list[str]:
    return [url_of(f"site-{number}", number) for number in range(hosts)]


def status_of(url: str) -> int:
    return int(url.split("/")[3])


def page(size: int) -> str:
    return f"<!doctype html><title>Made up</title>{PARAGRAPH * (size // len(PARAGRAPH))}"


class BenchWeb(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self._log = folder / "access.log"
        (folder / "no-certificates").mkdir()
        self.env = {
            **clean_environment(),
            "PYTHONPATH": str(ROOT),
            "OPENSSL_CONF": "/dev/null",
            "SSL_CERT_FILE": str(folder / "authority.pem"),
            "SSL_CERT_DIR": str(folder / "no-certificates"),
        }

    def __enter__(self) -> "BenchWeb":
        self._write_files()
        nginx = [program("nginx", "nginx-light"), "-p", self.folder, "-c", "nginx.conf"]
        with ExitStack() as starting:
            servers = [
                starting.enter_context(self.start(*command))
                for command in ([sys.executable, "-m", "bench.names"], [*nginx, "-e", "stderr"])
            ]
            wait_until(lambda: _serving(servers), "the web")
            self.push(starting.pop_all())
        return self

    def start(self, *command: object) -> Process:
        return Process(command, self.folder, self.env)

    def tls_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.pem")
        context.set_ecdh_curve("X25519")
        return context

    def forget(self) -> None:
        self._log.write_text("")

    def hits(self) -> Iterator[Hit]:
        with self._log.open() as lines:
            for line in lines:
                if line.endswith("\n"):
                    at, *rest = line[:-1].split(" ", 5)
                    yield Hit(float(at), *rest)

    def _write_files(self) -> None:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "authority.pem")
        certificate = authority.issue_cert(f"*.{SUFFIX}")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        (self.folder / "page.html").write_text(page(20_000))
        (self.folder / "robots.txt").write_text(ROBOTS)
        refusals = " ".join(f"location /{n}/ {{ return {n}; }}" for n in set(STATUSES) - {200})
        text = CONFIGURATION.safe_substitute(folder=self.folder, refusals=refusals)
        (self.folder / "nginx.conf").write_text(text)


def _serving(servers: list[Process]) -> bool:
    for server in servers:
        server.require_running()
    try:
        socket.create_connection((f"ready.{SUFFIX}", 443)).close()
    except OSError:
        return False
    return True
