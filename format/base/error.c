// Fills in a struct gp_error.
#include "gpuperf/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gp_error_set(struct gp_error *error, bool is_usage, const char *format, ...) {
    // The arguments may include the old message, to which the caller is adding context.
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, sizeof message);
    error->is_usage = is_usage;
}
