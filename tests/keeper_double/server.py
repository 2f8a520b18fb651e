"""The listener, its thread and its records. One event loop serves all, so nothing needs a lock."""

import asyncio
import functools
import socket
import ssl
import threading
from collections import Counter

from .connection import Connection
from .faults import Fault
from .member import Member
from .protocol import Op, enabled_flags
from .session import Session
from .session_table import SessionTable
from .tree import Tree


class KeeperDouble:
    """See the package's docstring."""

    VERSION_KEY, VERSION = "ClickHouse Keeper version", "v26.7.2.1-double"
    SESSION_CLASS = Session
    RESUMES_SESSIONS = HAS_PASSWORDS = ANSWERS_CLOSE = False
    HANDSHAKE_TRAILER = b""

    def __init__(self, *, features=b"\xff\x60", api_version=2, allow_xid_64=False,
                 session_timeout_ms=(10000, 100000), tls=None, delay_seconds=0, faults=(), port=0,
                 refused_words=(), members=1, follower=False, max_connections=1024):
        self.flags = enabled_flags(features, api_version)
        self.allow_xid_64 = allow_xid_64
        self.session_timeout_ms = session_timeout_ms
        self.delay_seconds = delay_seconds
        self.faults = list(faults)
        self.port = port
        self.host = None
        self.hosts = []
        self.members = []
        self.expired_sessions = 0

        self.violations = []
        self.connections = []
        self.opcodes = Counter()
        self.sub_opcodes = Counter()
        self.bytes_in = Counter()
        self.bytes_out = Counter()
        self.trace_contexts = []
        self.acls = {}
        self.server_names = []
        self.words = Counter()
        self.refused_words = refused_words

        self.tree = Tree(self.built_in_nodes(features, api_version))
        self.sessions = SessionTable(self.tree, self.HAS_PASSWORDS)
        self._member_count, self._follower = members, follower
        self._max_connections = max_connections
        self._built_in = set(self.tree.nodes)
        self._tls = self._tls_context(*tls) if tls else None
        self._writers = {}  # to the member of each

    def __enter__(self):
        ports = [self.port] + [0] * (self._member_count - 1)
        listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
        self.members = [Member(listener.getsockname()[1], self._follower or index > 0)
                        for index, listener in enumerate(listeners)]
        self.hosts = [member.host for member in self.members]
        self.port, self.host = self.members[0].port, self.hosts[0]
        started = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listeners, started)], daemon=True
        )
        self._thread.start()
        if not started.wait(10):
            raise RuntimeError("the Keeper double did not start")
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def inject(self, kind, opcode=None, times=None, after=0, path="", value=None, member=None):
        fault = Fault(kind, opcode, times, after, path, value, member)
        self.faults = [*self.faults, fault]  # a new list, as the server may be reading the old one
        return fault

    def clear_faults(self):
        self.faults = []

    def call(self, function, *arguments):
        """Runs it on the server's thread, between two requests."""
        async def called():
            return function(*arguments)
        return asyncio.run_coroutine_threadsafe(called(), self._loop).result()

    def hang_up(self, member=None):
        self.call(self._abort_connections, member)

    def stop_serving(self, member):
        member.is_serving = False
        self.hang_up(member)

    def start_serving(self, member):
        member.is_serving = True

    def expire_sessions(self):
        self.call(self.sessions.end_all)

    def paths(self):
        return sorted(set(self.tree.nodes) - self._built_in)

    def record(self, request):
        self.opcodes[request.opcode] += 1
        self.bytes_in[request.opcode] += request.size
        if request.opcode in (Op.MULTI, Op.MULTI_READ):
            self.sub_opcodes.update(entry.opcode for entry in request.fields)
        if request.context:
            self.trace_contexts.append(request.context)

    # From here to answer_word is what the doubles of other servers replace.

    def built_in_nodes(self, features, api_version):
        nodes = {"/keeper": b""}
        if features is not None:
            nodes["/keeper/feature_flags"] = features
        if api_version is not None:
            nodes["/keeper/api_version"] = str(api_version).encode()
        return nodes

    def accepts(self, handshake):
        return self.allow_xid_64 or not handshake.xid64

    def last_zxid(self, member):
        """A handshake with a higher one gets a hang-up."""
        return self.tree.zxid

    def needs_renewal(self, member):
        """Whether only what passes through Raft keeps a session on this member alive."""
        return member.is_follower

    def execute(self, connection, request):
        """The reply's zxid, error code and body, or None for no reply."""
        error, body = connection.session.execute(request)
        return self.tree.zxid, error, body

    def answer_word(self, word, member):
        """The text before the connection is closed, or None to leave it open in silence."""
        self.words[word] += 1
        if word in self.refused_words:
            return ""
        nodes = self.tree.nodes.values()
        watches = (*self.tree.data_watches.values(), *self.tree.child_watches.values())
        received = sum(self.opcodes.values())
        alive = len(self._writers)
        role = "follower" if member.is_follower else "leader" if self.hosts[1:] else "standalone"
        if word == "srvr":
            lines = {
                self.VERSION_KEY: self.VERSION, "Latency min/avg/max": "0/0/0",
                "Received": received, "Sent": received, "Connections": alive, "Outstanding": 0,
                "Zxid": hex(self.tree.zxid), "Mode": role, "Node count": len(nodes),
            }
            return "".join(f"{key}: {value}\n" for key, value in lines.items())
        if word == "mntr":
            lines = {
                "version": self.VERSION, "avg_latency": 0, "max_latency": 0, "min_latency": 0,
                "packets_received": received, "packets_sent": received,
                "num_alive_connections": alive, "outstanding_requests": 0,
                "server_state": role, "znode_count": len(nodes),
                "watch_count": sum(map(len, watches)),
                "ephemerals_count": sum(1 for node in nodes if node.owner),
                "approximate_data_size": sum(len(node.data) for node in nodes),
            }
            return "".join(f"zk_{key}\t{value}\n" for key, value in lines.items())
        return {"ruok": "imok", "isro": "rw", "apiv": "2"}.get(word, "")

    def _tls_context(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        context.sni_callback = lambda _socket, name, _context: self.server_names.append(name)
        return context

    async def _serve(self, listeners, started):
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()
        servers = []
        for member, listener in zip(self.members, listeners):
            threads = asyncio.Semaphore(self._max_connections)
            servers.append(await asyncio.start_server(
                functools.partial(self._accept, member, threads), sock=listener, ssl=self._tls,
                backlog=1024,
            ))
        started.set()
        await self._stopping.wait()
        for server in servers:
            server.close()
        # A Close has no reply, so a client may be gone before its last bytes have been read.
        await asyncio.sleep(0.01)
        self._abort_connections(None)

    async def _accept(self, member, threads, reader, writer):
        self._writers[writer] = member
        try:
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with threads:  # Keeper has one for each connection; further ones wait in silence
                await Connection(self, member, reader, writer).serve()
            await writer.wait_closed()
        except (OSError, asyncio.CancelledError):  # the client is gone, or the double is stopping
            writer.transport.abort()
        finally:
            del self._writers[writer]

    def _abort_connections(self, only_member):
        for writer, member in self._writers.items():
            if only_member in (None, member):
                writer.transport.abort()
