"""The sessions that the service knows. One outlives its connection until it times out."""

import asyncio
import os
from dataclasses import dataclass
from typing import Any, Optional

ZERO_PASSWORD = bytes(16)


@dataclass
class SessionEntry:
    number: int
    password: bytes
    connection: Any
    expiry: Optional[asyncio.TimerHandle] = None


class SessionTable:
    def __init__(self, tree, has_passwords):
        self.tree = tree
        self.has_passwords = has_passwords
        self.entries = {}

    def open(self, number, connection):
        password = os.urandom(16) if self.has_passwords else ZERO_PASSWORD
        self.entries[number] = SessionEntry(number, password, connection)
        return self.entries[number]

    def resume(self, number, password, connection):
        """None for an unknown session or a wrong password. An earlier connection is dropped."""
        entry = self.entries.get(number)
        if not entry or entry.password != password:
            return None
        if entry.expiry:
            entry.expiry.cancel()
        if entry.connection:
            entry.connection.abort()
        entry.connection, entry.expiry = connection, None
        return entry

    def detach(self, number, connection, seconds_left):
        entry = self.entries.get(number)
        if entry and entry.connection is connection:
            entry.connection = None
            entry.expiry = asyncio.get_running_loop().call_later(seconds_left, self.end, number)

    def end(self, number):
        entry = self.entries.pop(number, None)
        if entry and entry.expiry:
            entry.expiry.cancel()
        self.tree.remove_ephemerals(number)

    def end_all(self):
        for entry in list(self.entries.values()):
            if entry.connection:
                entry.connection.abort()
            self.end(entry.number)
