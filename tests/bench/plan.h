// The program that the trace generator plays: one training step, drawn from a seed.
#ifndef GPUPERF_BENCH_PLAN_H
#define GPUPERF_BENCH_PLAN_H

#include "gpuperf/memory.h"
#include "gpuperf/writer.h"

enum action {
    ACTION_LAUNCH,
    ACTION_COPY_IN,
    ACTION_COPY_OUT,
    ACTION_SET,
    ACTION_GRAPH, // Launches the ACTION_NODE operations that follow it.
    ACTION_NODE,
    ACTION_WAIT,
    ACTION_PUSH,
    ACTION_POP,
};

enum {
    THREAD_MAIN,
    THREAD_BACKWARD,
    THREAD_LOADER,
    THREAD_COLLECTIVES,
    THREAD_COUNT
};

enum {
    STREAM_COMPUTE,
    STREAM_COPIES,
    STREAM_COLLECTIVES,
    STREAM_FIRST_SIDE,
    STREAM_COUNT = 8
};

#define DEEPEST_RANGE 4

struct operation {
    enum action action;
    int thread;
    int stream;
    int64_t call; // The API's name.
    int64_t name;
    int64_t shape;
    int64_t bytes;
    int64_t typical_ns;
};

typedef GP_ARRAY(struct operation) operation_list;

// A number below `bound`. Equal states give equal sequences on every machine.
int64_t draw(uint64_t *state, int64_t bound);

// Defines the step's names and shapes in the trace. The caller frees the items.
operation_list plan_step(struct gp_writer *writer, uint64_t *random);

#endif
