// A made-up CUDA program on a made-up GPU that keeps the rules of streams, for explain's tests.
// Times are in microseconds.
//
// A call takes 10 when it is traced. Work starts 5 after its call has returned, or 1 after what it
// follows. A call that waits returns 2 after what it waits for.
#ifndef GPUPERF_TESTS_REHEARSAL_H
#define GPUPERF_TESTS_REHEARSAL_H

#include "explain/explanation.h"
#include "trace_files.h"

#define US GP_MICROSECOND
#define MIB (INT64_C(1) << 20)

enum stream {
    DEFAULT_STREAM,
    STREAM_A, // These two block with the default stream.
    STREAM_B,
    SIDE_STREAM,
    OTHER_GPU,
    STREAM_COUNT,
};

// What kind of copy it is. With none, a blocking upload from pinned memory.
enum {
    DOWNLOAD = 1,
    PAGEABLE = 2,
    ASYNC = 4,
};

struct rehearsal {
    // What the next call has. A test may change any of them.
    enum stream stream;
    int64_t blocks;
    int64_t call_ns;

    int fd;
    struct gp_writer *writer;
    int64_t recording;
    int64_t process;
    int64_t thread;
    int64_t streams[STREAM_COUNT];
    int64_t stack;
    int64_t correlation;
    int64_t now_ns;
    int64_t free_ns[STREAM_COUNT];

    // Set by explain.
    struct gp_trace *trace;
    struct gp_selection *selection;
    struct gp_explanation *explanation;
};

// Writes its trace to the file, which it closes in the end.
struct rehearsal *begin_rehearsal_in(int fd);
struct rehearsal *begin_rehearsal(void);
// Ends the program. `time` is that of --time, or NULL.
const struct gp_explanation *explain(struct rehearsal *run, const char *time);
void free_rehearsal(struct rehearsal *run);

// The calls that follow come from that line of main.cu.
struct rehearsal *at_line(struct rehearsal *run, int line);
struct rehearsal *on_stream(struct rehearsal *run, enum stream stream);

void think(struct rehearsal *run, int64_t us);
// A call that neither waits nor gives the GPU work.
void call_cuda(struct rehearsal *run, const char *name, int64_t us);
void launch(struct rehearsal *run, const char *name, int64_t us);
// Pinned memory moves at 50 GB/s, and pageable at 10.
void copy(struct rehearsal *run, int64_t bytes, int how);
void set_memory(struct rehearsal *run, int64_t us);
void launch_host_function(struct rehearsal *run, int64_t us);
void sync_stream(struct rehearsal *run);
void sync_device(struct rehearsal *run);
// Waits for the GPU, and then takes that long.
void free_memory(struct rehearsal *run, int64_t us);
// Makes the current stream wait for an event recorded on the other.
void wait_for_stream(struct rehearsal *run, enum stream other);
// The CPU faults on unified memory for that long.
void fault(struct rehearsal *run, int64_t us);

// Says that the process was recorded from then until now.
void close_window(struct rehearsal *run, int64_t start_ns);

// When all the work so far will have ended.
int64_t end_of_work_ns(const struct rehearsal *run);

#endif
