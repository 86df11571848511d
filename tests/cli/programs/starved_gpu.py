"""Gives the GPU a little work after each of many delays, of the sort that its argument names."""

import ctypes
import sys
import time

cuda = ctypes.CDLL("libcudart.so.13")
memory = ctypes.c_void_p()


def prepare() -> None:
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        sum(range(20000))  # prepare


def doze() -> None:
    time.sleep(0.02)  # doze


cuda.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(4))
for _ in range(20):
    {"prepare": prepare, "doze": doze}[sys.argv[1]]()
    cuda.cudaMemsetAsync(memory, 0, ctypes.c_size_t(4), None)
cuda.cudaDeviceSynchronize()
