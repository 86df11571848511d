// A stand-in for the Sanitizer API and the GPU under it: see docs/fake-cuda.md.
#ifndef FAKE_SANITIZER_H
#define FAKE_SANITIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FAKE_CODE_ADDRESS 0x7f0000100000
#define FAKE_CODE_SIZE 0x180

// Blocks of 4 warps. In each warp, the instruction at 0x60 loads a float for each lane from `in`,
// and the one at 0x80 stores to `out`.
struct fake_launch {
    const char *symbol;
    uint32_t blocks;
    uint64_t in;
    uint64_t out;
    bool is_scattered; // A thread loads at the square of its number, modulo 1009.
    bool faults;       // After its accesses.
};

// Loads the injected library, makes a context, and loads the cubin into it.
void fake_start(const void *cubin, size_t size);
void fake_allocate(uint64_t address, uint64_t size);
void fake_free(uint64_t address);
// Says whether the kernel ran patched.
bool fake_launch(const struct fake_launch *launch);
void fake_create_graph(void);
void fake_launch_graph(const struct fake_launch *nodes, size_t count);

// gpu.c: does what patch.cu would.
void fake_run_patched(const struct fake_launch *launch, uint64_t grid, void *data);

#endif
