/* `scenario NAME [ARGS]` runs one scenario; `scenario --list` says what each produces. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct scenario *const themes[] = {
    work_scenarios,    stream_scenarios, ending_scenarios,
    process_scenarios, nvtx_scenarios,   takeover_scenarios,
};

/* Scenarios leave their handles to the end of the process, as CUDA programs do. */
const char *__asan_default_options(void) {
    return "detect_leaks=0:handle_segv=0:protect_shadow_gap=0";
}

void expect(long result, long expected, const char *text, const char *file, int line) {
    if (result != expected) {
        fprintf(stderr, "%s:%d: %s gave %ld, not %ld\n", file, line, text, result, expected);
        exit(EXIT_FAILURE);
    }
}

long number(char **arguments, int index, long fallback) {
    for (int i = 0; i <= index; i++) {
        if (!arguments[i]) {
            return fallback;
        }
    }
    char *end = NULL;
    long value = strtol(arguments[index], &end, 10);
    if (end == arguments[index] || *end || value < 0) {
        fprintf(stderr, "scenario: '%s' is not a whole number\n", arguments[index]);
        exit(STATUS_USAGE);
    }
    return value;
}

void sleep_ms(long ms) {
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * NS_PER_MS};
    while (nanosleep(&left, &left)) {
    }
}

pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument));
    return thread;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    int listing = strcmp(name, "--list") == 0;
    setvbuf(stdout, NULL, _IOLBF, 0); /* tests wait for lines, and some scenarios never flush */
    for (size_t i = 0; i < sizeof themes / sizeof *themes; i++) {
        for (const struct scenario *scenario = themes[i]; scenario->name; scenario++) {
            if (listing) {
                printf("%s %s\n    %s\n", scenario->name, scenario->usage, scenario->outcome);
            } else if (strcmp(name, scenario->name) == 0) {
                scenario->run(argv + 2);
                return EXIT_SUCCESS;
            }
        }
    }
    if (!listing) {
        fputs("usage: scenario NAME [ARGS], with a NAME from scenario --list\n", stderr);
    }
    return listing ? EXIT_SUCCESS : STATUS_USAGE;
}
