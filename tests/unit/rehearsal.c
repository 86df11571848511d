// Keeps the clocks of the made-up host and GPUs, and writes their rows.
#include "rehearsal.h"

#define LATENCY_NS (5 * US)
#define QUEUE_NS US
#define WAKE_NS (2 * US)

static int64_t text(struct rehearsal *run, const char *words) {
    return gp_writer_text(run->writer, words);
}

struct rehearsal *begin_rehearsal_in(int fd) {
    static const char *const modes[STREAM_COUNT] = {GP_STREAM_LEGACY, GP_STREAM_BLOCKING,
                                                    GP_STREAM_BLOCKING, GP_STREAM_NON_BLOCKING,
                                                    GP_STREAM_NON_BLOCKING};
    struct rehearsal *run = gp_allocate(1, sizeof *run);
    *run = (struct rehearsal){.blocks = 1000, .call_ns = 10 * US, .fd = fd};
    struct gp_writer *writer = run->writer = writer_on_file(run->fd, 0);
    run->recording =
        gp_define(writer, &GP_ROW(recording, .start = 0, .tool = text(run, "gpuperf")));
    run->process = gp_define(writer, &GP_ROW(process, .recording = run->recording, .pid = 1));
    run->thread = gp_define(writer, &GP_ROW(thread, .process = run->process, .tid = 1));
    int64_t devices[2];
    for (int i = 0; i < 2; i++) {
        devices[i] =
            gp_define(writer, &GP_ROW(device, .ordinal = i, .uuid = text(run, i ? "b" : "a"),
                                      .compute_major = 9, .sm_count = 100));
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        run->streams[i] = gp_define(writer, &GP_ROW(stream, .process = run->process, .number = i,
                                                    .device = devices[i == OTHER_GPU],
                                                    .mode = text(run, modes[i])));
    }
    return at_line(run, 1);
}

struct rehearsal *begin_rehearsal(void) {
    return begin_rehearsal_in(memory_file_of("", 0));
}

const struct gp_explanation *explain(struct rehearsal *run, const char *time) {
    struct gp_error error;
    finish_and_free_writer(run->writer);
    run->trace = trace_of_files(&run->fd, 1);
    run->selection =
        gp_selection_create(run->trace, &(struct gp_selection_request){.time = time}, &error);
    assert_non_null(run->selection);
    run->explanation = gp_explanation_of(run->selection);
    return run->explanation;
}

void free_rehearsal(struct rehearsal *run) {
    if (!run->explanation) {
        explain(run, NULL);
    }
    gp_explanation_free(run->explanation);
    gp_selection_free(run->selection);
    gp_trace_close(run->trace);
    free(run);
}

struct rehearsal *at_line(struct rehearsal *run, int line) {
    int64_t frame =
        gp_define(run->writer, &GP_ROW(frame, .function = text(run, "main"),
                                       .file = text(run, "main.cu"), .line = line, .is_user = 1));
    run->stack = gp_define(run->writer, &GP_ROW(stack, .frame = frame));
    return run;
}

struct rehearsal *on_stream(struct rehearsal *run, enum stream stream) {
    run->stream = stream;
    return run;
}

void think(struct rehearsal *run, int64_t us) {
    run->now_ns += us * US;
}

// The call returns no sooner than `until_ns`.
static void end_call(struct rehearsal *run, const char *name, int64_t until_ns) {
    int64_t end_ns = GP_MAX(run->now_ns + run->call_ns, until_ns);
    gp_write(run->writer, run->process,
             &GP_ROW(api, .start = run->now_ns, .duration = end_ns - run->now_ns,
                     .correlation = ++run->correlation, .name = text(run, name),
                     .thread = run->thread, .stack = run->stack));
    run->now_ns = end_ns;
}

void call_cuda(struct rehearsal *run, const char *name, int64_t us) {
    end_call(run, name, run->now_ns + us * US);
}

// Queues the next call's work, and returns when it starts.
static int64_t enqueue(struct rehearsal *run, int64_t duration_ns) {
    int64_t *free_ns = run->free_ns;
    int64_t ready_ns = free_ns[run->stream];
    if (run->stream == DEFAULT_STREAM) {
        ready_ns = GP_MAX(ready_ns, GP_MAX(free_ns[STREAM_A], free_ns[STREAM_B]));
    } else if (run->stream <= STREAM_B) {
        ready_ns = GP_MAX(ready_ns, free_ns[DEFAULT_STREAM]);
    }
    int64_t start_ns = GP_MAX(ready_ns + QUEUE_NS, run->now_ns + run->call_ns + LATENCY_NS);
    free_ns[run->stream] = start_ns + duration_ns;
    return start_ns;
}

#define WRITE_WORK(run, kind, words, length_ns, ...)                                  \
    gp_write((run)->writer, (run)->process,                                           \
             &GP_ROW(kind, .start = enqueue(run, length_ns), .duration = (length_ns), \
                     .correlation = (run)->correlation + 1, .name = text(run, words), \
                     .stream = (run)->streams[(run)->stream], __VA_ARGS__))

void launch(struct rehearsal *run, const char *name, int64_t us) {
    int64_t shape =
        gp_define(run->writer, &GP_ROW(shape, .grid_x = run->blocks, .grid_y = 1, .grid_z = 1,
                                       .block_x = 256, .block_y = 1, .block_z = 1));
    WRITE_WORK(run, kernel, name, us * US, .shape = shape);
    end_call(run, "cudaLaunchKernel", 0);
}

void copy(struct rehearsal *run, int64_t bytes, int how) {
    int64_t host = text(run, how & PAGEABLE ? "Pageable" : "Pinned");
    int64_t device = text(run, "Device");
    bool is_download = how & DOWNLOAD;
    WRITE_WORK(run, memcpy, "Memcpy", US + bytes / (how & PAGEABLE ? 10 : 50), .bytes = bytes,
               .direction = text(run, is_download ? "DtoH" : "HtoD"),
               .source = is_download ? device : host, .destination = is_download ? host : device);
    bool blocks = !(how & ASYNC) || how & PAGEABLE;
    end_call(run, how & ASYNC ? "cudaMemcpyAsync" : "cudaMemcpy",
             blocks ? run->free_ns[run->stream] + WAKE_NS : 0);
}

void set_memory(struct rehearsal *run, int64_t us) {
    WRITE_WORK(run, memset, "Memset", us * US, .bytes = MIB);
    end_call(run, "cudaMemset", run->free_ns[run->stream] + WAKE_NS);
}

void launch_host_function(struct rehearsal *run, int64_t us) {
    WRITE_WORK(run, callback, "log_step", us * US, .thread = run->thread);
    end_call(run, "cudaLaunchHostFunc", 0);
}

static void note_wait(struct rehearsal *run, const char *name, enum stream stream, int64_t event) {
    gp_write(run->writer, run->process,
             &GP_ROW(wait, .start = run->now_ns, .correlation = run->correlation + 1,
                     .name = text(run, name), .thread = run->thread, .stream = run->streams[stream],
                     .event = event));
}

void sync_stream(struct rehearsal *run) {
    note_wait(run, GP_WAIT_STREAM, run->stream, GP_NULL);
    end_call(run, "cudaStreamSynchronize", run->free_ns[run->stream] + WAKE_NS);
}

void sync_device(struct rehearsal *run) {
    end_call(run, "cudaDeviceSynchronize", end_of_work_ns(run) + WAKE_NS);
}

void free_memory(struct rehearsal *run, int64_t us) {
    end_call(run, "cudaFree", GP_MAX(end_of_work_ns(run), run->now_ns) + us * US);
}

void wait_for_stream(struct rehearsal *run, enum stream other) {
    int64_t event = run->correlation;
    note_wait(run, GP_WAIT_RECORD, other, event);
    end_call(run, "cudaEventRecord", 0);
    note_wait(run, GP_WAIT_STREAM_ON_EVENT, run->stream, event);
    end_call(run, "cudaStreamWaitEvent", 0);
    run->free_ns[run->stream] = GP_MAX(run->free_ns[run->stream], run->free_ns[other]);
}

void fault(struct rehearsal *run, int64_t us) {
    gp_write(
        run->writer, run->process,
        &GP_ROW(migration, .start = run->now_ns, .duration = us * US, .name = text(run, "DtoH")));
    think(run, us);
}

void close_window(struct rehearsal *run, int64_t start_ns) {
    gp_define(run->writer, &GP_ROW(window, .recording = run->recording, .process = run->process,
                                   .start = start_ns, .end = run->now_ns));
}

int64_t end_of_work_ns(const struct rehearsal *run) {
    int64_t end_ns = 0;
    for (int i = 0; i < STREAM_COUNT; i++) {
        end_ns = GP_MAX(end_ns, run->free_ns[i]);
    }
    return end_ns;
}
