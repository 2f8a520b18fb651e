"""A strict stand-in for ClickHouse Keeper. It shares no code with keeper-bench.

    with KeeperDouble(allow_xid_64=True) as double:     # serves at double.host and double.port
        double.inject("never_answer", opcode=Op.SET, times=1)
        ...
    assert double.violations == []

Options
    features            the bytes of /keeper/feature_flags (ff 60); None leaves the node out
    api_version         /keeper/api_version (2); None leaves it out. Sets the flags of an old server
    allow_xid_64        False: a handshake that asks for 64-bit xids is closed without a reply
    session_timeout_ms  the least and the most that is granted (10000, 100000)
    tls                 (certificate file, key file)
    delay_seconds       how long each reply is held; pipelined replies wait side by side. Settable
    faults              a list of Fault(...), which takes the arguments of inject()
    port                to come back where another double was

Faults
    inject(kind, opcode=None, times=None, after=0, path="", value=None) returns the Fault, whose
    `hits` counts its uses. It applies to requests with that opcode whose path starts with `path`,
    lets the first `after` of them pass, then strikes `times` times (None: for ever). Remember
    that feature discovery is a Get too. clear_faults() ends all; hang_up() drops every connection.

    The request is not carried out:
        error             the reply has the error code `value`; -112 also ends the session
        hang_up           the connection is closed after the earlier replies
    The request is carried out:
        never_answer      no reply; later requests get theirs
        wrong_xid         the reply has the xid `value`, or one far ahead
        absurd_length     the length prefix is `value`, or 2^31 - 1
        truncated_body    half of the body is missing, and the length prefix agrees
        byte_by_byte      one write for each byte
        stale_zxid        the reply has the zxid 1, as from a member that lags
    The same, but only on compressed connections:
        bad_checksum      one bit of the frame's checksum is flipped
        absurd_frame      the frame's size field is `value`, or 2^31 - 1
        odd_frames        the reply is cut into several frames, first inside its length prefix
    Handshakes:
        reject_handshake  version 42, then a close
        no_compression    version 0 in answer to version 10, and a plain session, as ZooKeeper does

Records, which stay readable after the block
    violations          what clients did wrong, as text; each closed its connection
    connections         one for each handshake, with `version`, `granted`, `compression`, `xid64`,
                        `tracing`, `identity` ("user:password" or None), `requests`, `open`, and
                        `said_close`. A refused handshake has granted=False and is no violation.
                        `times[opcode]` has the time.monotonic() at which each request was read
    opcodes             Counter of requests; sub_opcodes counts the entries of Multi and MultiRead
    bytes_in, bytes_out Counters by opcode of uncompressed bytes, with length prefix and trailer.
                        Watch events are under WATCH_EVENT
    trace_contexts      TraceContext(trace_id, span_id, state, flags), in order of arrival
    acls                {path: [(permissions, scheme, id)]} as sent, for every node ever created
    server_names        the SNI name of each TLS handshake, None where there was none
    words               Counter of four-letter words
    paths()             the nodes that exist now, without / and /keeper

A Close ends its session at once. After any other disconnection the ephemeral nodes stay until the
session times out. ACLs are enforced, so a witness needs the identity too. Reconfig and persistent
watches are not served, and count as violations.
"""

from .faults import Fault
from .protocol import WATCH_EVENT, Error, Op
from .server import KeeperDouble

__all__ = ["Error", "Fault", "KeeperDouble", "Op", "WATCH_EVENT"]
