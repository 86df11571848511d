// Turns the paths that a user gives into one open trace.
#include "gpuperf/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "gpuperf/memory.h"

struct gp_trace *gp_open_inputs(const char *const *paths, size_t count, struct gp_error *error) {
    if (!count) {
        return gp_open_inputs((const char *[]){"gpuperf.data"}, 1, error);
    }
    struct gp_trace_source *sources = gp_allocate(count, sizeof *sources);
    size_t opened = 0;
    for (; opened < count; opened++) {
        sources[opened] = (struct gp_trace_source){paths[opened], open(paths[opened], O_RDONLY)};
        if (sources[opened].fd < 0) {
            gp_fail(error, "cannot open %s: %s", paths[opened], strerror(errno));
            break;
        }
    }
    struct gp_trace *trace = opened == count ? gp_trace_open(sources, count, error) : NULL;
    for (size_t i = 0; opened < count && i < opened; i++) {
        close(sources[i].fd);
    }
    free(sources);
    return trace;
}
