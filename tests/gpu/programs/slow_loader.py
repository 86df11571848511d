"""Trains on batches that take too long to make: in a worker process, or with 0 in this one."""

import sys

import torch


class Slow:
    def __len__(self) -> int:
        return 4 * 60

    def __getitem__(self, index: int) -> torch.Tensor:
        total = sum(map(abs, range(200_000)))  # decode
        return torch.full((1024,), float(total % 7 + index))


def main() -> None:
    loader = torch.utils.data.DataLoader(Slow(), batch_size=4, num_workers=int(sys.argv[1]))
    model = torch.nn.Linear(1024, 1024).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-9)
    for batch in loader:  # fetch
        torch.cuda.nvtx.range_push("step")
        model(batch.cuda()).square().mean().backward()
        optimizer.step()
        torch.cuda.nvtx.range_pop()
    torch.cuda.synchronize()


main()
