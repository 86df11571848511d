// The program's own MPI, as the wrappers see it. They are built with no mpi.h: a handle is an int
// in MPICH and a pointer in Open MPI, and either travels in a word.
#ifndef GPUPERF_RECORD_MPI_LIBRARY_H
#define GPUPERF_RECORD_MPI_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>

typedef uintptr_t word;

// Kept for good, and used again once its handle has been freed.
struct communicator {
    struct communicator *next;
    _Atomic word handle; // 0 while it is not in use.
    uint64_t id;         // The same on each of its ranks.
    int ranks;
    int rank;
    // MPI has the program make these calls one at a time, in the same order on every rank.
    int64_t collectives;
    uint64_t children;
};

// The definition that `caller` would have reached without the wrappers, or NULL.
void *library_find(const char *symbol, const void *caller);
// Once MPI has started. With a library that is not known, no communicator ever is.
void library_start(const void *caller);
word library_read_handle(word address);
// The bytes in one item of a datatype, or -1.
int64_t library_type_size(word type);

// NULL unless it is the world, or descends from that through the next call.
struct communicator *communicator_find(word handle);
// After a call that all of the parent's ranks make. The child may be MPI_COMM_NULL.
void communicator_derive(word parent_handle, word child_handle);
void communicator_forget(word handle);

#endif
