// The options that record memory locality.
#include <string.h>

#include "gpuperf/text.h"
#include "recording.h"

#define MEMBER(name) offsetof(struct gp_record_options, numa.name)

static bool parse_all_parts(const struct option_spec *option, const char *value, void *member,
                            struct gp_error *error) {
    (void)option, (void)value, (void)error;
    unsigned *parts = member;
    *parts = *parts ? *parts : (1U << GP_NUMA_PART_COUNT) - 1;
    return true;
}

static bool add_part(const char *name, unsigned *parts, struct gp_error *error) {
    struct gp_suggestion suggestion = {.typed = name};
    for (int part = 0; part < GP_NUMA_PART_COUNT; part++) {
        if (strcmp(name, gp_numa_part_name(part)) == 0) {
            *parts |= 1U << part;
            return true;
        }
        gp_suggest(&suggestion, gp_numa_part_name(part));
    }
    return suggestion.best
               ? gp_fail_usage(error, "--numa-only has no part '%s'; did you mean '%s'?", name,
                               suggestion.best)
               : gp_fail_usage(error, "--numa-only has no part '%s'; --help lists them", name);
}

static bool parse_parts(const struct option_spec *option, const char *value, void *member,
                        struct gp_error *error) {
    (void)option;
    unsigned *parts = member;
    *parts = 0;
    char *list = gp_format("%s", value);
    bool ok = true;
    for (char *rest = list; ok && rest;) {
        ok = add_part(strsep(&rest, ","), parts, error);
    }
    free(list);
    return ok;
}

static bool parse_period(const struct option_spec *option, const char *value, void *member,
                         struct gp_error *error) {
    return parse_count(option, value, member, error) &&
           (*(int64_t *)member || gp_fail_usage(error, "--%s must be at least 1", option->name));
}

const struct option_spec numa_options[] = {
    {"numa", 0, NULL, parse_all_parts, MEMBER(parts),
     "Record on which NUMA nodes threads, pages, pinned buffers and GPUs are, and what the CPU can "
     "count of their traffic"},
    {"numa-only", 0, "PART[,...]", parse_parts, MEMBER(parts),
     "The same, but only these of placement, touches, accesses, latency, cache, bandwidth and "
     "links"},
    {"touch-period", 0, "N", parse_period, MEMBER(touch_period),
     "With --numa, sample one page fault in N for first touches (101)"},
    {0},
};
