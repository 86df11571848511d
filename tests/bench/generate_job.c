// Writes the traces of a data-parallel job, as its recorders would, and prints the truth about it.
// Each host's clock is skewed and drifts, and one rank's GPU is throttled.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuperf/clock.h"
#include "gpuperf/job.h"
#include "gpuperf/levels.h"
#include "gpuperf/memory.h"
#include "gpuperf/writer.h"

#define RANKS_A_HOST 8
#define KERNELS_A_STEP 249
#define KERNEL_NAMES 40
#define COMPUTE_NS (18 * GP_MILLISECOND)
#define COMPUTE_JITTER_NS (300 * GP_MICROSECOND)
#define TRANSFER_NS (2 * GP_MILLISECOND)
#define END_JITTER_NS (4 * GP_MICROSECOND) // Both between ranks and between steps.
#define STRAGGLER_SLOWDOWN 1.08
#define MOST_SKEW_NS (30 * GP_MILLISECOND) // More than a step, so the wall clocks mislead.
#define MOST_DRIFT 50e-6
#define EPOCH_NS (INT64_C(1700000000) * GP_SECOND)
#define POWER_CAP 4.0

struct job {
    int64_t ranks;
    int64_t steps;
    int64_t straggler;
    int64_t *step_starts_ns; // In true time, with one more for the end.
    int64_t kernel_ns;       // In all, as the hosts' clocks measure it.
};

struct rank {
    struct job *job;
    struct gp_writer *writer;
    int64_t number;
    int64_t boot_ns;
    double drift;
    int64_t process, thread, streams[2], shape;
    int64_t launch, all_reduce, names[KERNEL_NAMES];
    int64_t correlation;
    struct gp_collective_row collective;
};

// In [0, 1), and always the same for the same arguments.
static double noise(int64_t a, int64_t b) {
    uint64_t bits = (uint64_t)a * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)b;
    for (int i = 0; i < 3; i++) {
        bits = (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9) + 1;
    }
    return (double)(bits >> 11) / 0x1p53;
}

static int64_t skew_of(int64_t host) {
    return (int64_t)((2 * noise(-1, host) - 1) * MOST_SKEW_NS);
}

static double drift_of(int64_t host) {
    return (2 * noise(-2, host) - 1) * MOST_DRIFT;
}

static int64_t compute_ns(const struct job *job, int64_t rank, int64_t step) {
    double usual_ns = COMPUTE_NS + noise(rank, step) * COMPUTE_JITTER_NS;
    return (int64_t)(rank == job->straggler ? STRAGGLER_SLOWDOWN * usual_ns : usual_ns);
}

static void plan_steps(struct job *job) {
    job->step_starts_ns = gp_allocate(job->steps + 1, sizeof *job->step_starts_ns);
    job->step_starts_ns[0] = GP_MILLISECOND;
    for (int64_t step = 0; step < job->steps; step++) {
        int64_t longest_ns = 0;
        for (int64_t rank = 0; rank < job->ranks; rank++) {
            longest_ns = GP_MAX(longest_ns, compute_ns(job, rank, step));
        }
        job->step_starts_ns[step + 1] = job->step_starts_ns[step] + longest_ns + TRANSFER_NS;
    }
}

static int64_t local_ns(const struct rank *rank, int64_t true_ns) {
    return rank->boot_ns + true_ns + (int64_t)(rank->drift * (double)true_ns);
}

static int64_t numbered_text(struct gp_writer *writer, const char *prefix, int64_t number) {
    char text[64];
    snprintf(text, sizeof text, "%s%" PRId64, prefix, number);
    return gp_writer_text(writer, text);
}

static void define_process(struct rank *rank) {
    struct gp_writer *writer = rank->writer;
    int64_t host = rank->number / RANKS_A_HOST;
    struct gp_recording_row recording =
        GP_ROW(recording, .start = local_ns(rank, 0),
               .end = local_ns(rank, rank->job->step_starts_ns[rank->job->steps]),
               .wall_clock = EPOCH_NS + skew_of(host), .host = numbered_text(writer, "node", host));
    recording.boot = numbered_text(writer, "boot", host);
    gp_define(writer, &recording);
    rank->process = gp_define(writer, &GP_ROW(process, .recording = recording.id,
                                              .pid = 1000 + rank->number, .rank = rank->number));
    struct gp_property_row size =
        GP_ROW(property, .name = gp_writer_text(writer, GP_PROPERTY_WORLD_SIZE));
    size.value = numbered_text(writer, "", rank->job->ranks);
    gp_note(writer, &size);
    rank->thread =
        gp_define(writer, &GP_ROW(thread, .process = rank->process, .tid = 1000 + rank->number));
    int64_t device =
        gp_define(writer, &GP_ROW(device, .uuid = numbered_text(writer, "GPU-", rank->number),
                                  .ordinal = rank->number % RANKS_A_HOST));
    for (int i = 0; i < 2; i++) {
        rank->streams[i] =
            gp_define(writer, &GP_ROW(stream, .process = rank->process, .device = device,
                                      .context = 1, .number = 7 + i));
    }
    gp_write(writer, rank->process,
             &GP_ROW(counter, .start = recording.start, .device = device,
                     .name = gp_writer_text(writer, gp_level_name(GP_LEVEL_THROTTLING)),
                     .value = gp_from_real(rank->number == rank->job->straggler ? POWER_CAP : 0)));
}

static void define_work(struct rank *rank) {
    struct gp_writer *writer = rank->writer;
    rank->shape = gp_define(writer, &GP_ROW(shape, .grid_x = 1024, .grid_y = 1, .grid_z = 1,
                                            .block_x = 256, .block_y = 1, .block_z = 1));
    rank->launch = gp_writer_text(writer, "cudaLaunchKernel");
    rank->all_reduce = gp_writer_text(writer, "ncclDevKernel_AllReduce_Sum_f32_RING_LL");
    for (int i = 0; i < KERNEL_NAMES; i++) {
        rank->names[i] = numbered_text(writer, "layer_kernel_", i);
    }
    rank->collective = GP_ROW(collective, .thread = rank->thread, .duration = 9000,
                              .bytes = 256 << 20, .ranks = rank->job->ranks);
    rank->collective.name = gp_writer_text(writer, gp_operation_name(GP_ALL_REDUCE));
    rank->collective.library = gp_writer_text(writer, GP_LIBRARY_NCCL);
    rank->collective.communicator = gp_writer_text(writer, "world");
}

// Times are true ones. The call comes well before its kernel.
static void launch(struct rank *rank, int64_t name, int64_t start_ns, int64_t end_ns) {
    struct gp_api_row call =
        GP_ROW(api, .start = local_ns(rank, start_ns - 200 * GP_MICROSECOND),
               .duration = 3000 + start_ns % 1024, .correlation = ++rank->correlation,
               .name = rank->launch, .thread = rank->thread, .result = 0);
    struct gp_kernel_row kernel =
        GP_ROW(kernel, .start = local_ns(rank, start_ns),
               .duration = local_ns(rank, end_ns) - local_ns(rank, start_ns),
               .correlation = call.correlation, .name = name,
               .stream = rank->streams[name == rank->all_reduce], .shape = rank->shape);
    gp_write(rank->writer, rank->process, &call);
    gp_write(rank->writer, rank->process, &kernel);
    rank->job->kernel_ns += kernel.duration;
    if (name == rank->all_reduce) {
        rank->collective.start = call.start - 2000;
        gp_write(rank->writer, rank->process, &rank->collective);
    }
}

static void play_step(struct rank *rank, int64_t step) {
    const struct job *job = rank->job;
    int64_t start_ns = job->step_starts_ns[step];
    double each_ns = (double)compute_ns(job, rank->number, step) / KERNELS_A_STEP;
    int64_t now_ns = start_ns;
    for (int i = 0; i < KERNELS_A_STEP; i++) {
        double early = i + 1 < KERNELS_A_STEP ? noise(rank->number, now_ns) / 4 : 0;
        int64_t end_ns = start_ns + (int64_t)((i + 1 - early) * each_ns);
        launch(rank, rank->names[i % KERNEL_NAMES], now_ns + 1000, end_ns);
        now_ns = end_ns;
    }
    double early = noise(-3, rank->number) + noise(~rank->number, step);
    rank->collective.sequence = step;
    launch(rank, rank->all_reduce, now_ns + 1000,
           job->step_starts_ns[step + 1] - (int64_t)(early * END_JITTER_NS));
}

static bool write_rank(struct job *job, const char *folder, int64_t number) {
    char *path = gp_format("%s/rank%" PRId64 ".data", folder, number);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    struct gp_error error = {.message = "cannot create it"};
    int64_t host = number / RANKS_A_HOST;
    struct rank rank = {.job = job,
                        .writer = fd < 0 ? NULL : gp_writer_create(fd, 0, &error),
                        .number = number,
                        .boot_ns = (int64_t)(noise(-4, host) * 1e15),
                        .drift = drift_of(host)};
    if (rank.writer) {
        define_process(&rank);
        define_work(&rank);
        for (int64_t step = 0; step < job->steps; step++) {
            play_step(&rank, step);
        }
    }
    bool is_written = rank.writer && gp_writer_finish(rank.writer, &error) && close(fd) == 0;
    if (!is_written) {
        fprintf(stderr, "%s: %s\n", path, error.message);
    }
    gp_writer_free(rank.writer);
    free(path);
    return is_written;
}

static void print_truth(const struct job *job) {
    printf("{\"straggler\": %" PRId64 ", \"steps\": %" PRId64 ", \"kernels\": %" PRId64
           ", \"kernel_ns\": %" PRId64 ", \"span_ns\": %" PRId64 ", \"clocks\": {",
           job->straggler, job->steps, job->ranks * job->steps * (KERNELS_A_STEP + 1),
           job->kernel_ns, job->step_starts_ns[job->steps]);
    for (int64_t host = 0; host * RANKS_A_HOST < job->ranks; host++) {
        printf("%s\"node%" PRId64 "\": {\"skew_ns\": %" PRId64 ", \"drift\": %.12g}",
               host ? ", " : "", host, skew_of(host), drift_of(host));
    }
    puts("}}");
}

int main(int count, char **words) {
    struct job job = {.ranks = count == 4 ? strtoll(words[2], NULL, 10) : 0};
    if (job.ranks < 2) {
        fputs("usage: generate_job FOLDER RANKS EVENTS_A_RANK\n", stderr);
        return 2;
    }
    job.steps = GP_MAX((int64_t)strtod(words[3], NULL) / (2 * (KERNELS_A_STEP + INT64_C(1))), 1);
    job.straggler = job.ranks * 2 / 3;
    plan_steps(&job);
    bool is_written = true;
    for (int64_t rank = 0; is_written && rank < job.ranks; rank++) {
        is_written = write_rank(&job, words[1], rank);
    }
    if (is_written) {
        print_truth(&job);
    }
    free(job.step_starts_ns);
    return !is_written;
}
