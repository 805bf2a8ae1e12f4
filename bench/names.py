"""The benchmark's DNS server. Each name has a loopback address of its own, as most real hosts do.

Names that start with `gone` do not exist, and those that start with `shared` have one address.
"""

import contextlib
import socket
from ipaddress import IPv4Network

from observatory.demo.web.dns import NO_SUCH_NAME, Question

SO_RCVBUFFORCE = 33
NETWORK = IPv4Network("127.0.0.0/8")
SHARED = "127.0.0.9"
_FIRST_OWN = 2**16


def serve() -> None:
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    with contextlib.suppress(OSError):  # past the system's usual ceiling, where that is allowed
        server.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 4 << 20)
    server.bind(("127.0.0.1", 53))
    numbers: dict[str, int] = {}
    while True:
        packet, client = server.recvfrom(4096)
        if (question := Question.parse(packet)) is None:
            continue
        if question.name.startswith("gone"):
            answer = question.answer(code=NO_SUCH_NAME)
        elif question.name.startswith("shared"):
            answer = question.answer([SHARED], ttl=60)
        else:
            number = numbers.setdefault(question.name, _FIRST_OWN + len(numbers))
            answer = question.answer([str(NETWORK[number])], ttl=60)
        server.sendto(answer, client)


if __name__ == "__main__":
    serve()
