"""Serving a process's metrics."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    ProcessCollector,
    disable_created_metrics,
    start_http_server,
)

from metrics.probing import PROCESS
from metrics.stored import Reader, StoredGauges


@contextmanager
def serving_metrics(host: str, port: int, *readers: Reader) -> Iterator[None]:
    """From a thread, so a busy event loop still answers. Raises OSError if the port is taken."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    registry.register(PROCESS)
    ProcessCollector(registry=registry)
    for reader in readers:
        registry.register(StoredGauges(reader))
    server, _ = start_http_server(port, host, registry)
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
