"""Spends known shares of its time in Python, in a library, and waiting."""

import os
import queue
import threading
import time
import zlib


def größe(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20000))  # spin


def pack() -> None:
    noise = os.urandom(1 << 20)
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        zlib.compress(noise)  # pack


def aside(done: "queue.Queue[None]") -> None:
    größe(0.1)  # aside
    done.put(None)


def main() -> None:
    größe(0.1)  # first
    pack()
    done: queue.Queue[None] = queue.Queue()
    threading.Thread(target=aside, args=[done]).start()
    done.get()  # get
    time.sleep(0.2)  # sleep
    if os.fork() == 0:
        größe(0.2)  # child
        os._exit(0)
    os.wait()


main()
