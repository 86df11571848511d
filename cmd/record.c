// gpuperf record: runs a program, and writes its trace.
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "command.h"
#include "gpuperf/record.h"
#include "gpuperf/text.h"
#include "gpuperf/writer.h"

#define MEMBER(name) offsetof(struct gp_record_options, name)

static const struct gp_record_options defaults = GP_RECORD_DEFAULTS;

static const struct option_spec options[] = {
    {"output", 'o', "FILE", parse_text, MEMBER(output),
     "Write the trace here (gpuperf.data). An older file becomes FILE.old"},
    {"stacks", 'g', NULL, parse_flag, MEMBER(stacks),
     "Record the native and Python call stack of every launch, copy, allocation and wait"},
    {"pytorch", 0, NULL, parse_flag, MEMBER(pytorch),
     "Record PyTorch's operators and modules as ranges, which ties backward work to forward lines"},
    {"external-ids", 0, NULL, parse_flag, MEMBER(external_ids),
     "Record the ids that a framework pushes through CUPTI, as -g also does"},
    {"api", 0, "default|all", parse_choice, MEMBER(api),
     "Record the calls that launch, copy, allocate, load or wait; or every call, which costs more"},
    {"graphs", 0, "nodes|whole", parse_choice, MEMBER(graphs),
     "Record each node of a CUDA graph; or one span for each launch, which costs less"},
    {"unified-memory", 0, NULL, parse_flag, MEMBER(unified_memory),
     "Record unified-memory transfers and page faults"},
    {"buffer-size", 0, "SIZE", parse_bytes, MEMBER(buffer_bytes),
     "The most memory for buffers in each traced process (60M)"},
    {"max-size", 0, "SIZE", parse_bytes, MEMBER(max_bytes),
     "End the recording when the file reaches this size. The command runs on"},
    {"linger", 0, "TIME", parse_duration, MEMBER(linger_ns),
     "Wait this long for processes that outlive the command (2s)"},
    {"cupti", 0, "FILE", parse_text, MEMBER(cupti), "Use this libcupti, and search for none"},
    {0},
};

static bool check(const struct gp_record_options *settings, struct gp_error *error) {
    if (!settings->command[0]) {
        return gp_fail_usage(error, "record needs a command to run, as in: gpuperf record ./app");
    }
    if (settings->buffer_bytes < GP_SMALLEST_BUFFER_BYTES) {
        return gp_fail_usage(error, "--buffer-size must be at least %s",
                             gp_show_bytes(GP_SMALLEST_BUFFER_BYTES).text);
    }
    if (settings->max_bytes && settings->max_bytes < GP_SMALLEST_SIZE_LIMIT) {
        return gp_fail_usage(error, "--max-size must be at least %s",
                             gp_show_bytes(GP_SMALLEST_SIZE_LIMIT).text);
    }
    if (strcmp(settings->output, "-") == 0) {
        return gp_fail_usage(error, "standard output is the command's own; give -o a file");
    }
    return true;
}

static void print_summary(const struct gp_record_summary *summary, const char *path) {
    const int64_t *counts = summary->counts;
    int64_t events = 0;
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        events += gp_is_event(kind) ? counts[kind] : 0;
    }
    for (size_t i = 0; i < summary->warnings.count; i++) {
        print_warning("%s", summary->warnings.items[i]);
    }
    if (!events) {
        print_message("wrote %s, which holds no events%s", path,
                      summary->cuda_processes && !summary->warnings.count
                          ? ": CUDA was started, but given no work"
                          : "");
        return;
    }
    print_message("%s events (%s kernels, %s copies, %s calls), %s lost, in %s (%s)",
                  gp_show_count(events).text, gp_show_count(counts[GP_KERNEL]).text,
                  gp_show_count(counts[GP_MEMCPY]).text, gp_show_count(counts[GP_API]).text,
                  summary->lost                 ? gp_show_count(summary->lost).text
                  : summary->has_uncounted_loss ? "some"
                                                : "none",
                  path, gp_show_bytes(summary->bytes).text);
    bool is_default = strcmp(path, defaults.output) == 0;
    print_message("next: gpuperf report%s%s", is_default ? "" : " -i ", is_default ? "" : path);
}

// Our parent then sees just what it would have seen of the command.
static void die_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
}

static int run(void *any_settings, char **operands) {
    struct gp_record_options *settings = any_settings;
    settings->command = operands;
    struct gp_error error;
    if (!check(settings, &error)) {
        return print_error(&error);
    }
    struct gp_record_summary summary;
    if (gp_record(settings, &summary, &error)) {
        print_summary(&summary, settings->output);
    } else {
        print_error(&error);
    }
    gp_record_summary_free(&summary);
    if (summary.signal) {
        die_of(summary.signal);
    }
    return summary.exit_code;
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, and trace its CUDA work",
    .operands = "[--] COMMAND [ARGUMENT]...",
    .description = "Runs COMMAND, unmodified, and writes a trace of the kernels, copies, API calls "
                   "and NVTX ranges of every process under it. Returns COMMAND's own status.",
    .examples = "gpuperf record ./app\n"
                "gpuperf record -g -o train.data -- python train.py --epochs 1\n"
                "gpuperf record --graphs whole --max-size 1G ./server",
    .groups = {{options, 0}},
    .defaults = &defaults,
    .settings_size = sizeof defaults,
    .runs_program = true,
    .run = run,
};
