// A one-process trace that a test writes call by call, as if it were the program.
#ifndef GPUPERF_TESTS_MADE_PROGRAM_H
#define GPUPERF_TESTS_MADE_PROGRAM_H

#include "gpuperf/selection.h"
#include "trace_files.h"

struct made_program {
    int fd;
    struct gp_writer *writer;
    int64_t process;
    int64_t threads[2];
    int64_t streams[2];
    // What the next call has. A test may change any of them.
    int64_t thread;
    int64_t stream;
    int64_t stack;
    int64_t now_ns;
    int64_t correlation;
    int64_t stream_ends_ns[2];
    // Set by program_finish.
    struct gp_trace *trace;
    struct gp_selection *selection;
};

struct made_program program_begin(void);
// A call of 10 ns. Returns its correlation id.
int64_t program_call(struct made_program *program, const char *name);
// A kernel of that call, which runs as soon as its stream is free. `node` may be GP_NULL.
void program_run(struct made_program *program, int64_t call, const char *name, int64_t duration_ns,
                 int64_t node);
void program_launch(struct made_program *program, const char *name, int64_t duration_ns);
// Waits for the GPU.
void program_sync(struct made_program *program);
// A range from `start_ns` until now.
void program_range(struct made_program *program, int64_t start_ns, const char *source,
                   const char *name, int64_t sequence);

// `step` is that of --step, or NULL.
void program_finish(struct made_program *program, const char *step);
void program_free(struct made_program *program);

#endif
