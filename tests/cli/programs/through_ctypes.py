"""Calls CUDA through ctypes, which releases the GIL. Each call is of another kind, to tell them."""

import ctypes
import json
import threading
from collections.abc import Iterator
from typing import Any

cuda = ctypes.CDLL("libcudart.so.13")
memory = ctypes.c_void_p()


def größe_设置() -> None:
    cuda.cudaMemset(memory, 0, ctypes.c_size_t(4))  # set


def generate() -> Iterator[int]:
    yield cuda.cudaDeviceSynchronize()  # generator


def compare(_first: int, _second: int) -> int:
    return int(cuda.cudaStreamSynchronize(None))  # callback


def on_object(_value: Any) -> None:
    cuda.cudaMemsetAsync(memory, 0, ctypes.c_size_t(4), None)  # hook


class Owner:
    def __init__(self) -> None:
        cuda.cudaMallocHost(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4))  # constructor


def work() -> None:
    cuda.cudaFree(memory)  # thread


def main() -> None:
    cuda.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(4))  # allocate
    for _ in range(100):
        größe_设置()  # first loop
        größe_设置()  # second loop
        Owner()  # construct
    list(generate())  # consume
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    size = ctypes.c_size_t
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), size(2), size(4), callback)  # sort
    json.loads("{}", object_hook=on_object)  # parse
    for line in range(1, 51):
        exec(compile("\n" * (line - 1) + "cuda.cudaFreeHost(None)", f"made{line}.py", "exec"))
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


main()  # main
