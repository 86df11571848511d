/* Checks, arguments, sleeps and threads for the scenarios. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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
