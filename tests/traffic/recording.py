"""Real clients at work on a ZooKeeper, and tcpdump around them."""

import contextlib
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from harness import KEEP_CONTAINERS, connected, wait_until
from servers import CLASS_PATH, SHORT_LIVED_JAVA_OPTIONS, ZooKeeper

CURATOR_JARS = ("curator-client", "curator-framework", "curator-recipes", "guava", "slf4j-api")
CREDENTIALS = "operator:open-sesame"
PCAP_HEADER_BYTES, RECORD_HEADER_BYTES = 24, 16


def zookeeper_with_ttl(folder, *java_options, **settings):
    """It removes no empty container unless told to, as a replay under way would miss that."""
    settings = {"forceSync": "no", "tickTime": 250, "maxSessionTimeout": 60000, **settings}
    return ZooKeeper(folder, settings,
                     java_options=["-Dzookeeper.extendedTypesEnabled=true", KEEP_CONTAINERS,
                                   "-Dzookeeper.preAllocSize=256", *java_options])


def java_tool(name, *words):
    """The output of one of the programs in ZooKeeper's own jar."""
    return subprocess.run(
        ["java", *SHORT_LIVED_JAVA_OPTIONS, "-cp", f"{CLASS_PATH}:/usr/share/java/commons-cli.jar",
         f"org.apache.zookeeper.server.{name}", *words],
        capture_output=True, check=True, text=True, errors="replace").stdout


def send_mark(port, mark):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(mark)


def drop_packets_through(path, mark):
    content, offset = path.read_bytes(), PCAP_HEADER_BYTES
    place = content.index(mark)
    while offset <= place:
        offset += RECORD_HEADER_BYTES + struct.unpack_from("=I", content, offset + 8)[0]
    path.write_bytes(content[:PCAP_HEADER_BYTES] + content[offset:])


@contextlib.contextmanager
def tcpdump(path, ports, *options):
    """Records the ports of the test's own servers during the block."""
    try:
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW).close()
    except PermissionError:
        pytest.skip("this user may not capture packets")
    expression = " or ".join(f"tcp port {port}" for port in ports)
    start, end = (f"the {word} of {path.name}".encode() for word in ("start", "end"))
    with open(path, "wb") as file:
        process = subprocess.Popen(
            ["tcpdump", *options, "-B", "65536", "-U", "-w", "-", expression],
            stdout=file, stderr=subprocess.PIPE, text=True)
    try:
        while "listening on" not in (line := process.stderr.readline()):
            assert line, "tcpdump did not start"
        send_mark(ports[0], start)
        yield
        send_mark(ports[0], end)
        wait_until(lambda: end in path.read_bytes(), "tcpdump to write the last packet")
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()
    # tcpdump keeps packets from before it sets its filter, and loses those that pass meanwhile.
    drop_packets_through(path, start)


class KazooRecipes:
    """Three clients that lock, count, queue and register until the block ends."""

    def __init__(self, server):
        self.server, self.rounds, self.failures = server, 0, []
        self.is_over = threading.Event()
        self.workers = [threading.Thread(target=self.work, args=(index,)) for index in range(3)]

    def round(self, client, index):
        with client.Lock("/kazoo/lock", str(index)):
            client.exists("/kazoo/absent", watch=lambda event: None)
        counter = client.Counter("/kazoo/counter")
        counter += 1
        queue = client.Queue("/kazoo/queue")
        queue.put(bytes(range(256)) * (self.rounds % 5))
        queue.get()
        party = client.ShallowParty("/kazoo/party", f"member-{index}")
        party.join()
        transaction = client.transaction()
        transaction.check("/kazoo/party", self.rounds % 2)  # every second one fails
        transaction.set_data("/kazoo", b"round %d" % self.rounds)
        transaction.create("/kazoo/journal-", b"entry", sequence=True)
        transaction.commit()
        if self.rounds % 7:  # otherwise the session's end removes the node
            party.leave()

    def work(self, index):
        try:
            while not self.is_over.is_set():
                with connected(self.server) as client:
                    client.add_auth("digest", CREDENTIALS)
                    for _ in range(25):
                        self.round(client, index)
                        self.rounds += 1
        except Exception as failure:
            self.failures.append(failure)

    def await_rounds(self, count):
        wanted = self.rounds + count
        wait_until(lambda: self.rounds >= wanted or self.failures, "kazoo's recipes")

    def __enter__(self):
        for worker in self.workers:
            worker.start()
        return self

    def __exit__(self, *_):
        self.is_over.set()
        for worker in self.workers:
            worker.join()
        assert self.failures == []


class CuratorRecipes:
    """Recipes.java, until the block ends."""

    def __init__(self, server, folder):
        self.server, self.output = server, folder / "rounds.txt"

    def await_rounds(self, count):
        wanted = self.output.read_text().count("\n") + count
        wait_until(lambda: self.output.read_text().count("\n") >= wanted
                   or self.process.poll() is not None, "Curator's recipes", 120)

    def __enter__(self):
        jars = ":".join([CLASS_PATH, *(f"/usr/share/java/{name}.jar" for name in CURATOR_JARS)])
        with open(self.output, "wb") as output:
            self.process = subprocess.Popen(
                ["java", *SHORT_LIVED_JAVA_OPTIONS, "-cp", jars,
                 Path(__file__).with_name("Recipes.java"), self.server.host],
                stdin=subprocess.PIPE, stdout=output)
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        assert self.process.returncode == 0


def tree_of(client, path="/"):
    """Each node below the path, with its value; the server's own are left out."""
    found = {}
    pending = [path]
    while pending:
        parents, pending = pending, []
        for parent, names in [(each, client.get_children_async(each)) for each in parents]:
            pending += [f"{parent.rstrip('/')}/{name}" for name in names.get()]
        pending = [each for each in pending if each not in ("/zookeeper", "/keeper")]
        for child, value in [(each, client.get_async(each)) for each in pending]:
            found[child[len(path.rstrip("/")):]] = value.get()[0] or b""
    return found
