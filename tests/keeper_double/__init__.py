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
    refused_words       four-letter words that get a close without text
    members             how many listen, at double.hosts, with one tree. All but the first follow
    follower            True: the first follows too. On a follower only writes, Sync, Ping and Auth
                        renew a session. One that expires gets -112 with xid 0, and then a close
    max_connections     of each member (1024). Further ones are accepted, and wait unanswered

Other servers, which take the same options and faults
    ZooKeeperDouble() resumes a session on any member, given its id and password. An unknown one
    gets timeout 0 and id 0. It serves SetWatch, SetWatch2 and AddWatch, answers Close, and grants
    timeouts from 200 ms.
    ZetcdDouble(max_multi_entries=16) has no built-in nodes, MultiRead or Create2, never answers a
    four-letter word, and answers Sync of / with -101. It hangs up on a larger Multi, which it
    counts in `dropped_multis`.
    RaftKeeperDouble(mode="clickhouse") has /keeper/api_version, or /zookeeper/config in the mode
    "zookeeper". An opcode that it lacks is a violation that gets no reply and no close. Each member
    counts its own zxids, and MultiRead and GetACL raise only that member's. That a Stat holds the
    member's own zxids too is inferred. It resumes sessions with a zero password, and an unknown one
    gets version 42 and timeout -1. SetWatch compares the member's own zxids, so it can miss a
    change or report one that never was.

Failures, for one of double.members
    hang_up(member=None)    drops its connections, or all
    stop_serving(member)    the same, and handshakes get a close until start_serving(member)
    expire_sessions()       ends every session, and drops its connection
    Every personality hangs up on a handshake whose last zxid is ahead of the member's.

Faults
    inject(kind, opcode=None, times=None, after=0, path="", value=None, member=None) returns the
    Fault, whose `hits` counts its uses. It applies to requests to that member with that opcode
    whose path starts with `path`, lets the first `after` of them pass, then strikes `times` times
    (None: for ever). Remember that feature discovery is a Get too. clear_faults() ends all.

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
    The reply is well-formed, but a guarantee is broken. Give the opcode that the fault is for:
        lose_write        a write is acknowledged and undone
        partial_multi     a Multi that fails keeps its first entry
        ignore_version    a Set succeeds at any version
        forget_watch      a Get sets no watch
        repeat_event      the connection gets its next watch event twice
        keep_ephemeral    a Create makes an ephemeral node persistent
        stale_read        a Get shows the node as it was before its last Set
        other_data        a Get shows data that nobody wrote
    Handshakes:
        reject_handshake  version 42, then a close
        no_compression    version 0 in answer to version 10, and a plain session, as ZooKeeper does

Records, which stay readable after the block
    violations          what clients did wrong, as text; each closed its connection
    connections         one for each handshake, with `version`, `granted`, `compression`, `xid64`,
                        `tracing`, `identity` ("user:password" or None), `requests`, `open`, and
                        `said_close`. A refused handshake has granted=False and is no violation.
                        It also has its `member`, the `handshake` as sent, `session_id`, `resumed`.
                        `times[opcode]` has the time.monotonic() at which each request was read
    opcodes             Counter of requests; sub_opcodes counts the entries of Multi and MultiRead
    bytes_in, bytes_out Counters by opcode of uncompressed bytes, with length prefix and trailer.
                        Watch events are under WATCH_EVENT
    trace_contexts      TraceContext(trace_id, span_id, state, flags), in order of arrival
    acls                {path: [(permissions, scheme, id)]} as sent, for every node ever created
    server_names        the SNI name of each TLS handshake, None where there was none
    expired_sessions    how many ran out while they were connected
    words               Counter of four-letter words
    paths()             the nodes that exist now, without / and /keeper

A Close ends its session at once. After any other disconnection the ephemeral nodes stay until the
session times out. ACLs are enforced, so kazoo needs the identity too. Reconfig is not served, and
counts as a violation.
"""

from .faults import Fault
from .other_servers import RaftKeeperDouble, ZetcdDouble, ZooKeeperDouble
from .protocol import WATCH_EVENT, Error, Op
from .server import KeeperDouble

__all__ = [
    "Error", "Fault", "KeeperDouble", "Op", "RaftKeeperDouble", "WATCH_EVENT", "ZetcdDouble",
    "ZooKeeperDouble",
]
