"""The benchmark's DNS server: every name is 127.0.0.1, except those that start with `gone`."""

import contextlib
import socket

from observatory.demo.web.dns import NO_SUCH_NAME, Question

SO_RCVBUFFORCE = 33


def serve() -> None:
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    with contextlib.suppress(OSError):  # past the system's usual ceiling, where that is allowed
        server.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 4 << 20)
    server.bind(("127.0.0.1", 53))
    while True:
        packet, client = server.recvfrom(4096)
        if question := Question.parse(packet):
            gone = question.name.startswith("gone")
            answer = question.answer(code=NO_SUCH_NAME) if gone else None
            server.sendto(answer or question.answer(["127.0.0.1"], ttl=60), client)


if __name__ == "__main__":
    serve()
