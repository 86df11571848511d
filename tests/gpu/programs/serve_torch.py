"""A server that replays a CUDA graph, and obeys its input as the scenario `server` does."""

import select
import sys

import torch

CYCLES_PER_MS = 2_000_000


def model(weights: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    return torch.relu(tokens @ weights).neg()  # captured


def main() -> None:
    weights = torch.randn(4096, 4096, device="cuda")  # weights
    tokens = torch.randn(8, 4096, device="cuda")
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        model(weights, tokens)
        torch.cuda._sleep(1)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), torch.cuda.nvtx.range("capture"):
        model(weights, tokens)
    print("ready", flush=True)
    while True:
        has_order = select.select([sys.stdin], [], [], 0.002)[0]
        words = sys.stdin.readline().split() if has_order else ["decode"]
        if not words:
            return
        with torch.cuda.nvtx.range("decode"):
            graph.replay()
            if words[0] == "spike":
                torch.cuda._sleep(int(words[1]) * CYCLES_PER_MS)
            torch.cuda.synchronize()
        if words[0] == "fault":
            try:
                tokens[0][torch.tensor([1 << 20], device="cuda")].sum().item()
            except RuntimeError:
                sys.stdin.read()
                return


main()
