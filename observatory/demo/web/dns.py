"""The part of DNS (RFC 1035) that a stub resolver needs: one question, answered with addresses."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Final

SERVER_FAILURE: Final = 2
NO_SUCH_NAME: Final = 3

_HEADER_SIZE: Final = 12
_RECORD_TYPE: Final = {4: 1, 6: 28}  # IP version: A, AAAA
_RECURSIVE_ANSWER: Final = 0x8180
_NAME_IN_QUESTION: Final = 0xC000 | _HEADER_SIZE


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    record_type: int
    identifier: bytes
    section: bytes  # as it was sent, for the answer to repeat

    @classmethod
    def parse(cls, packet: bytes) -> "Question | None":
        labels, position = [], _HEADER_SIZE
        while position < len(packet) and (length := packet[position]):
            labels.append(packet[position + 1 : position + 1 + length].decode("latin-1"))
            position += 1 + length
        if len(packet) < position + 5:
            return None
        record_type = int.from_bytes(packet[position + 1 : position + 3])
        section = packet[_HEADER_SIZE : position + 5]
        return cls(".".join(labels).lower(), record_type, packet[:2], section)

    def answer(self, addresses: Iterable[str] = (), *, code: int = 0, ttl: int = 0) -> bytes:
        records = [
            struct.pack("!HHHIH", _NAME_IN_QUESTION, self.record_type, 1, ttl, len(address.packed))
            + address.packed
            for address in map(ip_address, addresses)
            if _RECORD_TYPE[address.version] == self.record_type
        ]
        header = struct.pack("!HHHHH", _RECURSIVE_ANSWER | code, 1, len(records), 0, 0)
        return b"".join([self.identifier, header, self.section, *records])
