// Estimates what tracing cost a process, from how it was recorded and how fast its host was.
#include "setting.h"

#include "gpuperf/sort.h"

// What tracing adds to a call, on a host where a traced launch takes USUAL_LAUNCH_NS.
#define CUPTI_CALL_NS 2000
#define GETTERS_NS 4000 // A framework makes some twenty of them for each launch.
#define NATIVE_STACK_NS 1800
#define PYTHON_STACK_NS 3000
#define PYTHON_RANGE_NS 1000
#define MOST_RANGES_A_CALL 100

#define USUAL_LAUNCH_NS 6000
#define FEWEST_LAUNCHES 100

static bool text_holds(const struct gp_trace *trace, int64_t text, const char *part) {
    return text != GP_NULL && strcasestr(gp_trace_text(trace, text), part);
}

static bool has_every_call(const struct gp_trace *trace, int64_t recording) {
    for (size_t i = 0; i < gp_trace_count(trace, GP_PROPERTY); i++) {
        const struct gp_property_row *property = GP_GET(trace, property, i);
        if (property->recording == recording &&
            property->name == gp_trace_find_text(trace, "api")) {
            return text_holds(trace, property->value, "all");
        }
    }
    return !text_holds(trace, GP_GET(trace, recording, recording)->tool, "gpuperf");
}

static int64_t count_rows(const struct gp_trace *trace, enum gp_kind kind, int64_t process) {
    struct gp_chunks chunks = gp_trace_process_chunks(trace, kind, process);
    int64_t rows = 0;
    for (size_t i = 0; i < chunks.count; i++) {
        rows += (int64_t)chunks.items[i].rows;
    }
    return rows;
}

static bool is_from_torch(const struct gp_trace *trace, int64_t process) {
    int64_t recording = GP_GET(trace, process, process)->recording;
    return text_holds(trace, GP_GET(trace, recording, recording)->tool, "torch");
}

bool gp_runs_python(const struct gp_trace *trace, int64_t process) {
    const struct gp_process_row *row = GP_GET(trace, process, process);
    return is_from_torch(trace, process) || text_holds(trace, row->name, "python") ||
           text_holds(trace, row->command, "python");
}

// The median in the fullest chunk of calls. A launch may also be slow for want of room in the
// queue, so it is believed only so far.
static int64_t typical_launch_ns(const struct gp_setting *setting, int64_t process) {
    struct gp_chunks chunks = gp_trace_process_chunks(setting->trace, GP_API, process);
    const struct gp_chunk *chunk = NULL;
    for (size_t i = 0; i < chunks.count; i++) {
        chunk = !chunk || chunks.items[i].rows >= chunk->rows ? &chunks.items[i] : chunk;
    }
    struct gp_batch *batch = gp_batch_create(setting->trace);
    struct gp_sort_item *launches = gp_resize(NULL, 2 * (size_t)GP_CHUNK_ROWS, sizeof *launches);
    size_t count = 0;
    if (chunk && gp_batch_load(batch, chunk)) {
        const int64_t *names = gp_batch_role(batch, GP_ROLE_NAME);
        const int64_t *durations = gp_batch_role(batch, GP_ROLE_DURATION);
        for (size_t row = 0; row < chunk->rows; row++) {
            launches[count] = (struct gp_sort_item){durations[row], row};
            count += names[row] != GP_NULL && durations[row] != GP_NULL &&
                     setting->meanings[names[row]].action == GP_LAUNCHES;
        }
    }
    gp_sort_by_key(launches, launches + count, count);
    int64_t ns = count < FEWEST_LAUNCHES ? USUAL_LAUNCH_NS : launches[count / 2].key;
    free(launches);
    gp_batch_free(batch);
    return GP_MIN(ns, 3 * (int64_t)USUAL_LAUNCH_NS);
}

struct gp_tracing_cost gp_estimate_tracing(const struct gp_setting *setting, int64_t process) {
    const struct gp_trace *trace = setting->trace;
    bool is_torch = is_from_torch(trace, process);
    bool is_python = gp_runs_python(trace, process);
    int64_t ns = CUPTI_CALL_NS;
    if (setting->has_stacks && !is_torch) {
        ns += is_python ? PYTHON_STACK_NS : NATIVE_STACK_NS;
    }
    if (is_python) {
        int64_t calls = count_rows(trace, GP_API, process) + 1;
        int64_t ranges = count_rows(trace, GP_RANGE, process);
        ns += PYTHON_RANGE_NS * GP_MIN(ranges, MOST_RANGES_A_CALL * calls) / calls;
        ns += has_every_call(trace, GP_GET(trace, process, process)->recording) ? GETTERS_NS : 0;
    }
    // At worst tracing doubles a run. Python is slow anyway, and fares better unless every one of
    // its functions is traced.
    bool has_functions = is_torch && gp_trace_find_text(trace, GP_SOURCE_PYTHON) >= 0;
    return (struct gp_tracing_cost){
        .call_ns = ns * typical_launch_ns(setting, process) / USUAL_LAUNCH_NS,
        .most_percent = is_python && !has_functions ? 33 : 50,
    };
}
