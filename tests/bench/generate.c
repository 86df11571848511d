// Writes a realistic trace of any size from a seed, by playing the step of plan.c again and again
// with timing noise, and prints its true counts and totals as JSON.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuperf/clock.h"
#include "plan.h"

#define USAGE "usage: generate OUT events|kernels COUNT [SEED [PROCESSES]]\n"
#define MOST_PROCESSES 64
#define START_NS (1000 * GP_SECOND)
#define GPU_TICK_NS 32
#define GRAPH_ID 2
// The collectives' records arrive this many steps late, and so lie in chunks far from their calls.
#define LATE_STEPS 50

struct rank {
    int64_t process;
    int64_t device;
    int64_t threads[THREAD_COUNT];
    int64_t streams[STREAM_COUNT];
    int64_t now_ns;
    int64_t stream_free_ns[STREAM_COUNT];
    int64_t correlation;
    int64_t node;
    struct gp_range_row open_ranges[DEEPEST_RANGE];
    int depth;
    GP_ARRAY(struct gp_kernel_row) late;
};

struct generator {
    struct gp_writer *writer;
    uint64_t random;
    int64_t recording;
    struct rank ranks[MOST_PROCESSES];
    int rank_count;
    int64_t steps;
    int64_t counts[GP_KIND_COUNT];
    int64_t totals_ns[GP_KIND_COUNT];
};

static int64_t text(struct generator *generator, const char *words) {
    return gp_writer_text(generator->writer, words);
}

static void tally(struct generator *generator, enum gp_kind kind, int64_t duration_ns) {
    generator->counts[kind]++;
    generator->totals_ns[kind] += duration_ns;
}

// Mostly a little over the typical time, and now and then far over it.
static int64_t cpu_time(struct generator *generator, int64_t typical_ns) {
    int64_t spread_ns = draw(&generator->random, 200) ? typical_ns / 4 : typical_ns * 8;
    return typical_ns + draw(&generator->random, draw(&generator->random, spread_ns) + 1);
}

// A GPU's times are multiples of its tick, give or take the rounding of their conversion.
static int64_t gpu_time(struct generator *generator, int64_t typical_ns) {
    int64_t ns = typical_ns + draw(&generator->random, 100 + typical_ns / 40);
    return ns / GPU_TICK_NS * GPU_TICK_NS + (draw(&generator->random, 8) == 0);
}

static void call(struct generator *generator, struct rank *rank, const struct operation *operation,
                 int64_t duration_ns) {
    struct gp_api_row row = GP_ROW(api, .start = rank->now_ns, .duration = duration_ns,
                                   .correlation = ++rank->correlation, .name = operation->call,
                                   .thread = rank->threads[operation->thread], .result = 0);
    gp_write(generator->writer, rank->process, &row);
    tally(generator, GP_API, duration_ns);
    rank->now_ns += duration_ns;
}

// Runs the operation on its stream, and returns the fields that all GPU work shares.
static struct gp_graph_row run(struct generator *generator, struct rank *rank,
                               const struct operation *operation, enum gp_kind kind) {
    int64_t *free_ns = &rank->stream_free_ns[operation->stream];
    int64_t start_ns = GP_MAX(*free_ns, rank->now_ns) + gpu_time(generator, 700);
    int64_t duration_ns = gpu_time(generator, operation->typical_ns);
    *free_ns = start_ns + duration_ns;
    tally(generator, kind, duration_ns);
    return GP_ROW(graph, .start = start_ns, .duration = duration_ns,
                  .correlation = rank->correlation, .name = operation->name,
                  .stream = rank->streams[operation->stream]);
}

static void play_kernel(struct generator *generator, struct rank *rank,
                        const struct operation *operation) {
    struct gp_graph_row work = run(generator, rank, operation, GP_KERNEL);
    struct gp_kernel_row row = GP_ROW(kernel, .shape = operation->shape);
    memcpy(&row, &work, sizeof work);
    if (operation->action == ACTION_NODE) {
        row.graph = GRAPH_ID;
        row.node = rank->node++;
    }
    if (operation->stream == STREAM_COLLECTIVES) {
        GP_PUSH(rank->late, row);
    } else {
        gp_write(generator->writer, rank->process, &row);
    }
}

static void play_copy(struct generator *generator, struct rank *rank,
                      const struct operation *operation) {
    bool is_inward = operation->action == ACTION_COPY_IN;
    struct gp_graph_row work = run(generator, rank, operation, GP_MEMCPY);
    struct gp_memcpy_row row = GP_ROW(memcpy, .bytes = operation->bytes);
    memcpy(&row, &work, sizeof work);
    row.direction = text(generator, is_inward ? "HtoD" : "DtoH");
    row.source = text(generator, is_inward ? "Pinned" : "Device");
    row.destination = text(generator, is_inward ? "Device" : "Pinned");
    gp_write(generator->writer, rank->process, &row);
}

static void play_set(struct generator *generator, struct rank *rank,
                     const struct operation *operation) {
    struct gp_graph_row work = run(generator, rank, operation, GP_MEMSET);
    struct gp_memset_row row = GP_ROW(memset, .bytes = operation->bytes, .value = 0,
                                      .destination = text(generator, "Device"));
    memcpy(&row, &work, sizeof work);
    gp_write(generator->writer, rank->process, &row);
}

static void play_wait(struct generator *generator, struct rank *rank,
                      const struct operation *operation) {
    struct gp_wait_row row =
        GP_ROW(wait, .start = rank->now_ns, .correlation = rank->correlation + 1,
               .name = operation->name, .thread = rank->threads[operation->thread],
               .stream = rank->streams[operation->stream], .device = rank->device);
    gp_write(generator->writer, rank->process, &row);
    int64_t blocked_ns = GP_MAX(rank->stream_free_ns[operation->stream] - rank->now_ns, 0);
    call(generator, rank, operation, blocked_ns + cpu_time(generator, 2000));
}

static void play_range_edge(struct generator *generator, struct rank *rank,
                            const struct operation *operation) {
    if (operation->action == ACTION_PUSH) {
        rank->open_ranges[rank->depth++] =
            GP_ROW(range, .start = rank->now_ns, .name = operation->name,
                   .thread = rank->threads[operation->thread],
                   .source = text(generator, GP_SOURCE_ANNOTATION));
        return;
    }
    struct gp_range_row *row = &rank->open_ranges[--rank->depth];
    row->duration = rank->now_ns - row->start;
    gp_write(generator->writer, rank->process, row);
    tally(generator, GP_RANGE, row->duration);
}

static void play(struct generator *generator, struct rank *rank,
                 const struct operation *operation) {
    if (operation->action != ACTION_NODE) {
        rank->now_ns += cpu_time(generator, 9000);
    }
    switch (operation->action) {
    case ACTION_LAUNCH:
        call(generator, rank, operation, cpu_time(generator, 3800));
        play_kernel(generator, rank, operation);
        break;
    case ACTION_COPY_IN:
    case ACTION_COPY_OUT:
        call(generator, rank, operation, cpu_time(generator, 7000));
        play_copy(generator, rank, operation);
        break;
    case ACTION_SET:
        call(generator, rank, operation, cpu_time(generator, 4500));
        play_set(generator, rank, operation);
        break;
    case ACTION_GRAPH:
        call(generator, rank, operation, cpu_time(generator, 60000));
        rank->node = (int64_t)GRAPH_ID << 32;
        break;
    case ACTION_NODE:
        play_kernel(generator, rank, operation);
        break;
    case ACTION_WAIT:
        play_wait(generator, rank, operation);
        break;
    case ACTION_PUSH:
    case ACTION_POP:
        play_range_edge(generator, rank, operation);
        break;
    }
}

static void deliver_late_records(struct generator *generator, struct rank *rank) {
    for (size_t i = 0; i < rank->late.count; i++) {
        gp_write(generator->writer, rank->process, &rank->late.items[i]);
    }
    rank->late.count = 0;
}

static void define_rank(struct generator *generator, int number) {
    static const char *const thread_names[THREAD_COUNT] = {"python3", "pt_autograd_0",
                                                           "pt_data_pin", "pt_nccl"};
    struct gp_writer *writer = generator->writer;
    struct rank *rank = &generator->ranks[number];
    int64_t pid = 1000 + number * 100;
    char *uuid = gp_format("GPU-00000000-0000-0000-0000-%012d", number);
    rank->now_ns = START_NS;
    rank->process = gp_define(writer, &GP_ROW(process, .recording = generator->recording,
                                              .pid = pid, .rank = number, .start = START_NS,
                                              .name = text(generator, "python3")));
    struct gp_device_row device =
        GP_ROW(device, .recording = generator->recording, .ordinal = number, .compute_major = 9,
               .compute_minor = 0, .memory = INT64_C(80) << 30, .sm_count = 132, .warp_size = 32,
               .threads_per_sm = 2048, .blocks_per_sm = 32, .registers_per_sm = 65536,
               .shared_per_sm = 233472, .threads_per_block = 1024, .registers_per_block = 65536,
               .shared_per_block = 49152);
    device.uuid = text(generator, uuid);
    device.name = text(generator, "Generated GPU");
    rank->device = gp_define(writer, &device);
    free(uuid);
    for (int i = 0; i < THREAD_COUNT; i++) {
        rank->threads[i] =
            gp_define(writer, &GP_ROW(thread, .process = rank->process, .tid = pid + i,
                                      .name = text(generator, thread_names[i])));
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        int64_t mode = text(generator, i ? GP_STREAM_NON_BLOCKING : GP_STREAM_LEGACY);
        rank->streams[i] =
            gp_define(writer, &GP_ROW(stream, .process = rank->process, .device = rank->device,
                                      .context = 1, .number = i ? 12 + i : 7, .mode = mode));
    }
}

static int64_t event_count(const struct generator *generator) {
    int64_t events = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        events += generator->counts[kind];
    }
    return events;
}

static void play_steps(struct generator *generator, bool counts_kernels, int64_t wanted) {
    operation_list step = plan_step(generator->writer, &generator->random);
    while ((counts_kernels ? generator->counts[GP_KERNEL] : event_count(generator)) < wanted) {
        generator->steps++;
        for (int number = 0; number < generator->rank_count; number++) {
            struct rank *rank = &generator->ranks[number];
            for (size_t i = 0; i < step.count; i++) {
                play(generator, rank, &step.items[i]);
            }
            if (generator->steps % LATE_STEPS == 0) {
                deliver_late_records(generator, rank);
            }
        }
    }
    free(step.items);
}

// Returns the length of the recording.
static int64_t end_recording(struct generator *generator) {
    int64_t end_ns = START_NS;
    for (int number = 0; number < generator->rank_count; number++) {
        struct rank *rank = &generator->ranks[number];
        deliver_late_records(generator, rank);
        free(rank->late.items);
        int64_t exit_ns = rank->now_ns + GP_MILLISECOND;
        gp_note(generator->writer, &GP_ROW(process, .id = rank->process, .end = exit_ns));
        end_ns = GP_MAX(end_ns, exit_ns);
    }
    gp_note(generator->writer,
            &GP_ROW(recording, .id = generator->recording, .end = end_ns, .exit_code = 0));
    return end_ns - START_NS;
}

static void print_by_kind(const char *member, const int64_t *values) {
    const char *separator = "";
    printf(", \"%s\": {", member);
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        if (gp_is_event(kind)) {
            printf("%s\"%s\": %" PRId64, separator, gp_kinds[kind].name, values[kind]);
            separator = ", ";
        }
    }
    printf("}");
}

static bool generate(struct generator *generator, bool counts_kernels, int64_t wanted,
                     struct gp_error *error) {
    struct gp_recording_row recording =
        GP_ROW(recording, .start = START_NS, .wall_clock = 1700000000 * GP_SECOND);
    recording.tool = text(generator, "generate");
    recording.command = text(generator, "python3 train.py");
    generator->recording = gp_define(generator->writer, &recording);
    for (int number = 0; number < generator->rank_count; number++) {
        define_rank(generator, number);
    }
    play_steps(generator, counts_kernels, wanted);
    int64_t span_ns = end_recording(generator);
    if (!gp_writer_finish(generator->writer, error)) {
        return false;
    }
    printf("{\"events\": %" PRId64 ", \"steps\": %" PRId64 ", \"span_ns\": %" PRId64
           ", \"bytes\": %" PRId64,
           event_count(generator), generator->steps, span_ns,
           gp_writer_totals(generator->writer)->bytes);
    print_by_kind("counts", generator->counts);
    print_by_kind("total_ns", generator->totals_ns);
    printf("}\n");
    return true;
}

// Takes 3.5e6 as well as 3500000. Gives -1 for anything else.
static int64_t parse_number(const char *word) {
    char *end;
    double number = strtod(word, &end);
    return end != word && !*end && number >= 0 && number < 1e15 ? (int64_t)number : -1;
}

int main(int count, char **words) {
    bool counts_kernels = count > 2 && !strcmp(words[2], "kernels");
    int64_t wanted = count > 3 ? parse_number(words[3]) : -1;
    int64_t seed = count > 4 ? parse_number(words[4]) : 1;
    int64_t processes = count > 5 ? parse_number(words[5]) : 1;
    if (wanted < 0 || seed < 0 || processes < 1 || processes > MOST_PROCESSES || count > 6 ||
        !(counts_kernels || !strcmp(words[2], "events"))) {
        fputs(USAGE "Plays whole steps until the trace holds at least COUNT.\n", stderr);
        return 2;
    }
    int fd = open(words[1], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) {
        fprintf(stderr, "generate: %s: %s\n", words[1], strerror(errno));
        return 1;
    }
    struct gp_error error;
    struct generator generator = {.random = seed, .rank_count = (int)processes};
    generator.writer = gp_writer_create(fd, 0, &error);
    bool is_done = generator.writer && generate(&generator, counts_kernels, wanted, &error);
    if (!is_done) {
        fprintf(stderr, "generate: %s: %s\n", words[1], error.message);
    }
    gp_writer_free(generator.writer);
    close(fd);
    return !is_done;
}
