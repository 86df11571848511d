// How a failure travels up to the command that prints it.
#ifndef GPUPERF_ERROR_H
#define GPUPERF_ERROR_H

#include <stdbool.h>

// A function that can fail returns false or NULL and fills one of these. The message names the
// thing, the cause and, where there is one, the remedy.
struct gp_error {
    char message[1024];
    bool is_usage; // The user asked for something that makes no sense: exit status 2.
};

__attribute__((format(printf, 3, 4))) void gp_error_set(struct gp_error *error, bool is_usage,
                                                        const char *format, ...);

// Both are false, so that a function can `return gp_fail(error, ...)`.
#define gp_fail(error, ...) (gp_error_set(error, false, __VA_ARGS__), gp_failed())
#define gp_fail_usage(error, ...) (gp_error_set(error, true, __VA_ARGS__), gp_failed())

static inline bool gp_failed(void) {
    return false;
}

#endif
