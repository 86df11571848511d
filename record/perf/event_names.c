// Hardware, software, cache and raw events.
#include "event_names.h"

#include <string.h>
#include <strings.h>

#include "gpuperf/memory.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct {
    const char *name;
    unsigned type;
    unsigned config;
} generic_events[] = {
    {"cycles", HARDWARE(CPU_CYCLES)},
    {"cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS)},
    {"faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
};

// In the order of perf_hw_cache_id.
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
// By perf_hw_cache_op_id, then perf_hw_cache_op_result_id.
static const char *const accesses[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static bool find_cache_event(const char *name, struct perf_event_attr *attr) {
    for (size_t cache = 0; cache < GP_COUNT_OF(caches); cache++) {
        for (size_t i = 0; i < 2 * GP_COUNT_OF(accesses); i++) {
            char whole[64];
            snprintf(whole, sizeof whole, "%s-%s", caches[cache], accesses[i / 2][i % 2]);
            if (strcasecmp(name, whole) == 0) {
                attr->type = PERF_TYPE_HW_CACHE;
                attr->config = cache | i / 2 << 8 | i % 2 << 16;
                return true;
            }
        }
    }
    return false;
}

static bool find_raw_event(const char *name, struct perf_event_attr *attr) {
    if (*name != 'r') {
        return false;
    }
    const char *digits = name + (strncmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if (!count || count > 16 || digits[count]) {
        return false;
    }
    attr->type = PERF_TYPE_RAW;
    attr->config = strtoull(digits, NULL, 16);
    return true;
}

bool gp_find_generic_event(const char *name, struct perf_event_attr *attr,
                           struct gp_suggestion *suggestion) {
    for (size_t i = 0; i < GP_COUNT_OF(generic_events); i++) {
        if (strcmp(name, generic_events[i].name) == 0) {
            attr->type = generic_events[i].type;
            attr->config = generic_events[i].config;
            return true;
        }
        gp_suggest(suggestion, generic_events[i].name);
    }
    return find_cache_event(name, attr) || find_raw_event(name, attr);
}
