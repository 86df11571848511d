// Makes collectives of the arguments that torch.profiler gives NCCL's kernels.
#include "chrome.h"
#include "gpuperf/job.h"
#include "import/decimal.h"

#define MOST_ELEMENTS (INT64_C(1) << 50)

static int64_t element_bytes(struct gp_chars type) {
    static const struct {
        const char *name;
        int bytes;
    } types[] = {
        {"Bool", 1},         {"Byte", 1},           {"Char", 1}, {"Float8_e4m3fn", 1},
        {"Float8_e5m2", 1},  {"Short", 2},          {"Half", 2}, {"BFloat16", 2},
        {"Int", 4},          {"Float", 4},          {"Long", 8}, {"Double", 8},
        {"ComplexFloat", 8}, {"ComplexDouble", 16},
    };
    for (size_t i = 0; i < GP_COUNT_OF(types); i++) {
        if (gp_equals(type, types[i].name)) {
            return types[i].bytes;
        }
    }
    return GP_NULL;
}

static int64_t number_named(const struct gp_argument_reader *arguments, const char *key) {
    struct gp_chars text = gp_arguments_find(arguments, key);
    int64_t number = text.bytes ? gp_parse_integer(text) : GP_NULL;
    return number >= 0 ? number : GP_NULL;
}

static int64_t message_bytes(const struct gp_argument_reader *arguments) {
    int64_t in = number_named(arguments, "In msg nelems");
    int64_t out = number_named(arguments, "Out msg nelems");
    int64_t elements = GP_MAX(in, out);
    int64_t each = element_bytes(gp_arguments_find(arguments, "dtype"));
    return elements == GP_NULL || elements > MOST_ELEMENTS || each == GP_NULL ? GP_NULL
                                                                              : elements * each;
}

void gp_learn_collective(struct gp_chrome *chrome, int64_t id,
                         const struct gp_argument_reader *arguments) {
    if (id == GP_NULL || gp_map_find(&chrome->collective_of_arguments, id)) {
        return;
    }
    struct gp_chars name = gp_arguments_find(arguments, "Collective name");
    if (!name.bytes) {
        return;
    }
    struct gp_builder *builder = chrome->builder;
    const char *usual_name = gp_operation_name(gp_operation_in(name.bytes));
    struct gp_collective_row row =
        GP_ROW(collective, .name = gp_name(builder, usual_name ? usual_name : name.bytes),
               .library = gp_name(builder, GP_LIBRARY_NCCL), .bytes = message_bytes(arguments),
               .ranks = number_named(arguments, "Group size"));
    row.communicator =
        gp_pooled_text(builder, GP_POOL_NAMES, gp_arguments_find(arguments, "Process Group Name"));
    gp_map_set(&chrome->collective_of_arguments, id, (int64_t)chrome->collectives.count);
    GP_PUSH(chrome->collectives, row);
}

void gp_write_collective(struct gp_chrome *chrome, int64_t process, const struct gp_event *kernel) {
    int64_t place = gp_map_get(&chrome->collective_of_arguments, kernel->arguments, GP_NULL);
    if (place == GP_NULL) {
        return;
    }
    const struct gp_call *call = gp_find_call(chrome, process, kernel->facts.correlation);
    struct gp_collective_row row = chrome->collectives.items[place];
    row.correlation = kernel->facts.correlation;
    row.start = call ? call->start : kernel->start;
    row.thread = call ? call->thread : GP_NULL;
    gp_write(chrome->builder->writer, process, &row);
}
