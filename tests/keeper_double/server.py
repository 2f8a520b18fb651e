"""The listener, its thread and its records. One event loop serves all, so nothing needs a lock."""

import asyncio
import socket
import ssl
import threading
from collections import Counter

from .connection import Connection
from .faults import Fault
from .protocol import Op, enabled_flags
from .tree import Tree

VERSION = "v26.7.2.1-double"


class KeeperDouble:
    """See the package's docstring."""

    def __init__(self, *, features=b"\xff\x60", api_version=2, allow_xid_64=False,
                 session_timeout_ms=(10000, 100000), tls=None, delay_seconds=0, faults=(), port=0,
                 refused_words=()):
        self.flags = enabled_flags(features, api_version)
        self.allow_xid_64 = allow_xid_64
        self.session_timeout_ms = session_timeout_ms
        self.delay_seconds = delay_seconds
        self.faults = list(faults)
        self.port = port
        self.host = None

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

        built_in = {"/keeper": b""}
        if features is not None:
            built_in["/keeper/feature_flags"] = features
        if api_version is not None:
            built_in["/keeper/api_version"] = str(api_version).encode()
        self.tree = Tree(built_in)
        self._built_in = set(self.tree.nodes)
        self._tls = self._tls_context(*tls) if tls else None
        self._writers = set()

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        started = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener, started)], daemon=True
        )
        self._thread.start()
        if not started.wait(10):
            raise RuntimeError("the Keeper double did not start")
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def inject(self, kind, opcode=None, times=None, after=0, path="", value=None):
        fault = Fault(kind, opcode, times, after, path, value)
        self.faults = [*self.faults, fault]  # a new list, as the server may be reading the old one
        return fault

    def clear_faults(self):
        self.faults = []

    def hang_up(self):
        asyncio.run_coroutine_threadsafe(self._abort_connections(), self._loop).result()

    def paths(self):
        return sorted(set(self.tree.nodes) - self._built_in)

    def record(self, request):
        self.opcodes[request.opcode] += 1
        self.bytes_in[request.opcode] += request.size
        if request.opcode in (Op.MULTI, Op.MULTI_READ):
            self.sub_opcodes.update(entry.opcode for entry in request.fields)
        if request.context:
            self.trace_contexts.append(request.context)

    def answer_word(self, word):
        self.words[word] += 1
        if word in self.refused_words:
            return ""
        nodes = self.tree.nodes.values()
        watches = (*self.tree.data_watches.values(), *self.tree.child_watches.values())
        received = sum(self.opcodes.values())
        alive = len(self._writers)
        if word == "srvr":
            lines = {
                "ClickHouse Keeper version": VERSION, "Latency min/avg/max": "0/0/0",
                "Received": received, "Sent": received, "Connections": alive, "Outstanding": 0,
                "Zxid": hex(self.tree.zxid), "Mode": "standalone", "Node count": len(nodes),
            }
            return "".join(f"{key}: {value}\n" for key, value in lines.items())
        if word == "mntr":
            lines = {
                "version": VERSION, "avg_latency": 0, "max_latency": 0, "min_latency": 0,
                "packets_received": received, "packets_sent": received,
                "num_alive_connections": alive, "outstanding_requests": 0,
                "server_state": "standalone", "znode_count": len(nodes),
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

    async def _serve(self, listener, started):
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()
        server = await asyncio.start_server(
            self._accept, sock=listener, ssl=self._tls, backlog=1024
        )
        started.set()
        await self._stopping.wait()
        server.close()
        # A Close has no reply, so a client may be gone before its last bytes have been read.
        await asyncio.sleep(0.01)
        await self._abort_connections()

    async def _accept(self, reader, writer):
        self._writers.add(writer)
        try:
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await Connection(self, reader, writer).serve()
            await writer.wait_closed()
        except (OSError, asyncio.CancelledError):  # the client is gone, or the double is stopping
            writer.transport.abort()
        finally:
            self._writers.remove(writer)

    async def _abort_connections(self):
        for writer in self._writers:
            writer.transport.abort()
