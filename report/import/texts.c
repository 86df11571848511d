// The words of an imported trace: names within their allowances, properties and notices.
#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>

#include "builder.h"
#include "codings.h"
#include "gpuperf/text.h"

// What a text costs in the writer's tables, beyond its bytes.
#define BYTES_PER_TEXT 112
#define MOST_PROPERTIES 64
#define LONGEST_PROPERTY 1024
#define LONGEST_LOG_LINE 400

static const struct {
    size_t bytes;
    enum gp_omission omission;
} pools[GP_POOL_COUNT] = {
    [GP_POOL_NAMES] = {40 << 20, GP_OMIT_NAME},
    [GP_POOL_RANGE_NAMES] = {64 << 20, GP_OMIT_NAME},
    [GP_POOL_KERNEL_ARGUMENTS] = {16 << 20, GP_OMIT_ARGUMENTS},
    [GP_POOL_RANGE_ARGUMENTS] = {24 << 20, GP_OMIT_ARGUMENTS},
};

static const struct {
    const char *topic;
    bool is_partial;
    const char *what;
} omissions[GP_OMIT_COUNT] = {
    [GP_OMIT_NAME] = {"names", false, "names left out, past the limit on distinct names"},
    [GP_OMIT_ARGUMENTS] = {"arguments", false,
                           "events kept without their arguments, past the limit on arguments"},
    [GP_OMIT_SHAPE] = {"shapes", false,
                       "kernels kept without their grid, past the limit on launch shapes"},
    [GP_OMIT_TIME] = {"times", true,
                      "events kept untimed, whose time is missing, unreadable or out of range"},
    [GP_OMIT_NOT_EVENT] = {"malformed", true, "entries skipped, which have no phase (\"ph\")"},
    [GP_OMIT_PHASE] = {"skipped", false,
                       "events skipped, which are not spans, instants or counters"},
    [GP_OMIT_LONE_END] = {"unmatched", false, "ends of spans skipped, which have no beginning"},
    [GP_OMIT_OPEN_SPAN] = {"open", false, "spans kept as unfinished, which have no end"},
};

int64_t gp_pooled_text(struct gp_builder *builder, enum gp_pool pool, struct gp_chars text) {
    if (!text.bytes) {
        return GP_NULL;
    }
    int64_t id = gp_writer_find_bytes(builder->writer, text.bytes, text.size);
    if (id != GP_NULL) {
        return id;
    }
    size_t cost = text.size + BYTES_PER_TEXT;
    if (builder->pool_bytes[pool] + cost > pools[pool].bytes) {
        gp_omit(builder, pools[pool].omission);
        return GP_NULL;
    }
    builder->pool_bytes[pool] += cost;
    return gp_writer_bytes(builder->writer, text.bytes, text.size);
}

int64_t gp_name(struct gp_builder *builder, const char *name) {
    return gp_pooled_text(builder, GP_POOL_NAMES, gp_chars_of(name));
}

int64_t gp_kernel_name(struct gp_builder *builder, struct gp_chars symbol) {
    if (!gp_begins_with(symbol, "_Z")) {
        return gp_pooled_text(builder, GP_POOL_NAMES, symbol);
    }
    int64_t key = gp_hash(symbol.bytes, symbol.size);
    int64_t id = gp_map_get(&builder->demangled, key, GP_NULL);
    if (id == GP_NULL) {
        char *terminated = gp_format("%.*s", (int)symbol.size, symbol.bytes);
        char *name = gp_demangle(terminated);
        id = gp_name(builder, name);
        if (id != GP_NULL) {
            gp_map_set(&builder->demangled, key, id);
        }
        free(name);
        free(terminated);
    }
    return id;
}

static bool is_api_suffix(struct gp_chars suffix) {
    if (suffix.size > 2 && suffix.bytes[1] == 'v') {
        return isdigit((unsigned char)suffix.bytes[2]);
    }
    return suffix.size == strlen("_ptsz") &&
           (gp_begins_with(suffix, "_ptsz") || gp_begins_with(suffix, "_ptds"));
}

int64_t gp_api_name(struct gp_builder *builder, struct gp_chars name) {
    while (name.size) {
        const char *last = memrchr(name.bytes, '_', name.size);
        if (!last || !is_api_suffix((struct gp_chars){last, name.bytes + name.size - last})) {
            break;
        }
        name.size = last - name.bytes;
    }
    return gp_pooled_text(builder, GP_POOL_NAMES, name);
}

void gp_add_property(struct gp_builder *builder, struct gp_chars name, struct gp_chars value) {
    if (builder->properties.count < MOST_PROPERTIES && name.size + value.size <= LONGEST_PROPERTY) {
        struct gp_property_row row =
            GP_ROW(property, .name = gp_pooled_text(builder, GP_POOL_NAMES, name));
        row.value = gp_pooled_text(builder, GP_POOL_NAMES, value);
        GP_PUSH(builder->properties, row);
    }
}

void gp_omit(struct gp_builder *builder, enum gp_omission omission) {
    if (!builder->omitted[omission]++) {
        builder->first_omitted[omission] = builder->position;
    }
}

void gp_note_omissions(struct gp_builder *builder) {
    for (int i = 0; i < GP_OMIT_COUNT; i++) {
        int64_t first = builder->first_omitted[i];
        if (builder->omitted[i]) {
            gp_add_notice(builder, omissions[i].topic, omissions[i].is_partial, "%s: %s%s%s",
                          omissions[i].what, gp_show_count(builder->omitted[i]).text,
                          first ? ", starting at event " : "",
                          first ? gp_show_count(first).text : "");
        }
    }
}

void gp_heed_log(struct gp_builder *builder, struct gp_chars line) {
    static const struct {
        const char *pattern;
        bool is_certain;
    } admissions[] = {
        // Kineto.
        {"*Exceeded max GPU buffer count*", true},
        {"*Dropped [1-9]* activity records*", true},
        // Nsight Systems.
        {"CUPTI dropped [1-9]*", true},
        {"*CUPTI events dropped: [1-9]*", true},
        {"Not all CUDA events might have been collected*", false},
    };
    if (!line.size) {
        return;
    }
    char *text = gp_format("%.*s", (int)GP_MIN(line.size, LONGEST_LOG_LINE), line.bytes);
    text[strcspn(text, "\n")] = '\0';
    for (size_t i = 0; i < GP_COUNT_OF(admissions); i++) {
        if (!(builder->admissions & 1U << i) && fnmatch(admissions[i].pattern, text, 0) == 0) {
            builder->admissions |= 1U << i;
            gp_add_notice(builder, "profiler", admissions[i].is_certain,
                          "the profiler that wrote it says: %s", text);
        }
    }
    free(text);
}

void gp_add_notice(struct gp_builder *builder, const char *topic, bool is_partial,
                   const char *format, ...) {
    char detail[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    char *message = gp_format("%s: %s", builder->name, detail);
    struct gp_notice_row row = GP_ROW(notice, .partial = is_partial);
    row.topic = gp_writer_text(builder->writer, topic);
    row.message = gp_writer_text(builder->writer, message);
    gp_note(builder->writer, &row);
    free(message);
}
