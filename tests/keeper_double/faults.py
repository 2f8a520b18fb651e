"""Which requests a fault strikes. The package's docstring tells what each kind does."""

from dataclasses import dataclass
from typing import Optional

from .broken_guarantees import BROKEN_GUARANTEES
from .member import Member

HANDSHAKE_KINDS = {"reject_handshake", "no_compression"}
FRAME_KINDS = {"bad_checksum", "absurd_frame", "odd_frames"}
PACKET_KINDS = {
    "error", "hang_up", "never_answer", "wrong_xid", "absurd_length", "truncated_body",
    "byte_by_byte", "stale_zxid", *BROKEN_GUARANTEES,
}


@dataclass
class Fault:
    kind: str
    opcode: Optional[int] = None
    times: Optional[int] = None
    after: int = 0
    path: str = ""
    value: Optional[int] = None
    member: Optional[Member] = None
    seen: int = 0
    hits: int = 0

    def __post_init__(self):
        if self.kind not in HANDSHAKE_KINDS | FRAME_KINDS | PACKET_KINDS:
            raise ValueError(f"unknown fault {self.kind!r}")
        if self.kind == "error" and not self.value:
            raise ValueError("the fault 'error' needs an error code as its value")

    def value_or(self, default):
        return default if self.value is None else self.value

    def is_due(self):
        self.seen += 1
        due = self.seen > self.after and (self.times is None or self.hits < self.times)
        self.hits += due
        return due

    def strikes_handshake(self, handshake):
        applies = self.kind == "reject_handshake" or (
            self.kind == "no_compression" and handshake.version == 10
        )
        return applies and self.is_due()

    def strikes_request(self, request, compression, member):
        return (
            (self.kind in PACKET_KINDS or compression and self.kind in FRAME_KINDS)
            and self.member in (None, member)
            and self.opcode in (None, request.opcode)
            and (not self.path or request.has_path_under(self.path))
            and self.is_due()
        )
