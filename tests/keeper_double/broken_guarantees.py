"""Faults in which a request gets a well-formed reply, but the service breaks a guarantee.

Each takes the connection and the request, and returns what the double's execute() does.
"""

import copy
import dataclasses

from .protocol import pack_bytes
from .session import EPHEMERAL


def execute(connection, request):
    return connection.double.execute(connection, request)


def with_last_field(request, value):
    return dataclasses.replace(request, fields=(*request.fields[:-1], value))


def lose_write(connection, request):
    outcome = execute(connection, request)
    connection.double.tree.roll_back()
    return outcome


def partial_multi(connection, request):
    outcome = execute(connection, request)
    if not connection.double.tree.undo:  # it has failed
        execute(connection, request.fields[0])
    return outcome


def ignore_version(connection, request):
    return execute(connection, with_last_field(request, -1))


def forget_watch(connection, request):
    return execute(connection, with_last_field(request, False))


def repeat_event(connection, request):
    connection.repeats_next_event = True
    return execute(connection, request)


def keep_ephemeral(connection, request):
    return execute(connection, with_last_field(request, request.fields[-1] & ~EPHEMERAL))


def read_altered(connection, request, alter):
    zxid, error, body = execute(connection, request)
    if not error:
        node = copy.copy(connection.double.tree.nodes[request.fields[0]])
        alter(node)
        body = pack_bytes(node.data) + node.stat(connection.member.own_zxid)
    return zxid, error, body


def undo_last_set(node):
    if node.version:
        node.data, node.version = node.earlier_data, node.version - 1


def stale_read(connection, request):
    return read_altered(connection, request, undo_last_set)


def other_data(connection, request):
    return read_altered(connection, request, lambda node: setattr(node, "data", b"other"))


BROKEN_GUARANTEES = {fault.__name__: fault for fault in (
    lose_write, partial_multi, ignore_version, forget_watch, repeat_event, keep_ephemeral,
    stale_read, other_data,
)}
