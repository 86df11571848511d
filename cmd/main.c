// The command table, and the dispatch to one of its rows.
#include <errno.h>
#include <string.h>

#include "command.h"
#include "gpuperf/text.h"

// In the order that --help lists them. Each is defined in the file of its name.
// clang-format off
#define COMMANDS(COMMAND) \
    COMMAND(record) \
    COMMAND(stat) \
    COMMAND(top) \
    COMMAND(ctl) \
    \
    COMMAND(report) \
    COMMAND(diff) \
    COMMAND(explain) \
    COMMAND(info) \
    \
    COMMAND(script) \
    COMMAND(export) \
    \
    COMMAND(import) \
    \
    COMMAND(doctor) \
    /* end */
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)
#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = {COMMANDS(ADDRESS) NULL};

static void print_usage(FILE *stream) {
    fputs("gpuperf: perf for CUDA programs\n\n"
          "Usage: gpuperf COMMAND [OPTION]...\n\n"
          "Commands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(stream, "  %-9s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nStart with:\n"
          "  gpuperf record ./app\n"
          "  gpuperf report\n\n"
          "'gpuperf COMMAND --help' describes a command; --version prints the version.\n",
          stream);
}

static int dispatch(const char *name, char **arguments) {
    struct gp_suggestion suggestion = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            return run_command(*command, arguments);
        }
        gp_suggest(&suggestion, (*command)->name);
    }
    if (suggestion.best) {
        print_message("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    } else {
        print_message("unknown command '%s'; 'gpuperf --help' lists them", name);
    }
    return STATUS_USAGE;
}

static int run(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        puts("gpuperf " GP_VERSION);
    } else if (strcmp(name, "help") == 0 && argc > 2) {
        return dispatch(argv[2], (char *[]){"--help", NULL});
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
               strcmp(name, "help") == 0) {
        print_usage(stdout);
    } else {
        return dispatch(name, argv + 2);
    }
    return STATUS_OK;
}

int main(int argc, char **argv) {
    int status = run(argc, argv);
    // A reader that has seen enough, such as head, is no failure.
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && status == STATUS_OK) {
        print_message("cannot write the output: %s", strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
