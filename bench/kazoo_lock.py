"""Contends for kazoo's lock: kazoo_lock.py HOST CONTENDERS WARMUP_SECONDS SECONDS

It prints the acquisitions after the warm-up, and the wall and CPU nanoseconds that they took.
"""

import sys
import threading
import time

from kazoo.client import KazooClient  # type: ignore[import]


def contend(host: str, acquisitions: list[None], is_over: threading.Event) -> None:
    client = KazooClient(host)
    client.start()
    lock = client.Lock("/kazoo-lock")
    while not is_over.is_set():
        with lock:
            acquisitions.append(None)
    client.stop()


def main(host: str, contenders: str, warmup_seconds: str, seconds: str) -> None:
    acquisitions: list[None] = []
    is_over = threading.Event()
    for _ in range(int(contenders)):
        threading.Thread(target=contend, args=(host, acquisitions, is_over)).start()
    time.sleep(float(warmup_seconds))
    first, start, cpu = len(acquisitions), time.monotonic_ns(), time.process_time_ns()
    time.sleep(float(seconds))
    print(len(acquisitions) - first, time.monotonic_ns() - start, time.process_time_ns() - cpu)
    is_over.set()


if __name__ == "__main__":
    main(*sys.argv[1:])
