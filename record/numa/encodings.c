// The tables of hardware events, and the choice among them.
#include "encodings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "files.h"
#include "gpuperf/numa.h"

// Each gives a busy core some hundreds of samples a second. Primes keep out of step with loops,
// but AMD's sampler takes only multiples of 16.
#define ACCESS_PERIOD 100003
#define CYCLE_PERIOD 20000003
#define LOAD_PERIOD 100003
#define AMD_OPERATION_PERIOD (16 * 125003)
// Loads that take fewer cycles were served by the core's own caches.
#define LEAST_LATENCY "30"

#define MIB (1 << 20)

// Vendors, as the kernel numbers them in a CPU's modalias.
enum {
    INTEL = 0,
    AMD = 2
};

// Intel's count retired loads that missed the last cache, and AMD's demand fills, by whose DRAM
// answered. The kernel's own node-loads means something else on each CPU, and nothing on AMD's.
static const struct access_encoding {
    unsigned vendor, family, first_model, last_model;
    unsigned event, local_umask, remote_umask;
} access_encodings[] = {
    {INTEL, 6, 0x3f, 0x3f, 0xd3, 0x01, 0x04},  // Haswell
    {INTEL, 6, 0x4f, 0x4f, 0xd3, 0x01, 0x04},  // Broadwell
    {INTEL, 6, 0x55, 0x55, 0xd3, 0x01, 0x02},  // Skylake and Cascade Lake
    {INTEL, 6, 0x6a, 0x6c, 0xd3, 0x01, 0x02},  // Ice Lake
    {INTEL, 6, 0x8f, 0x8f, 0xd3, 0x01, 0x02},  // Sapphire Rapids
    {INTEL, 6, 0xcf, 0xcf, 0xd3, 0x01, 0x02},  // Emerald Rapids
    {INTEL, 6, 0xad, 0xae, 0xd3, 0x01, 0x02},  // Granite Rapids
    {AMD, 0x17, 0x30, 0xff, 0x43, 0x08, 0x40}, // Zen 2
    {AMD, 0x19, 0x00, 0xff, 0x43, 0x08, 0x40}, // Zen 3 and 4
    {AMD, 0x1a, 0x00, 0xff, 0x43, 0x08, 0x40}, // Zen 5
};

// Ways to count the same traffic, of which only the first that the machine has is used.
struct traffic_encoding {
    const char *pmus;
    double bytes_per_count; // 0 if the alias gives its scale, in MiB.
    struct {
        const char *name;
        const char *terms;
    } events[4];
};

#define READ(terms) \
    { GP_TRAFFIC_READ, terms }
#define WRITTEN(terms) \
    { GP_TRAFFIC_WRITTEN, terms }

static const struct traffic_encoding bandwidth_encodings[] = {
    {"uncore_imc_[0-9]*",
     0,
     {READ("cas_count_read_sch0"), READ("cas_count_read_sch1"), WRITTEN("cas_count_write_sch0"),
      WRITTEN("cas_count_write_sch1")}},
    {"uncore_imc_[0-9]*", 0, {READ("cas_count_read"), WRITTEN("cas_count_write")}},
    {"uncore_imc", 0, {READ("data_reads"), WRITTEN("data_writes")}},
    {"uncore_imc_free_running*", 0, {READ("read"), WRITTEN("write")}},
    {"uncore_imc_free_running*", 0, {READ("data_read"), WRITTEN("data_write")}},
    {"amd_umc_[0-9]*", 64, {READ("event=0x0a,rdwrmask=1"), WRITTEN("event=0x0a,rdwrmask=2")}},
    {0},
};

// Data flits sent. UPI takes nine for a line of 64 bytes, and QPI eight.
static const struct traffic_encoding link_encodings[] = {
    {"uncore_upi_[0-9]*", 64.0 / 9, {{GP_TRAFFIC_LINK, "event=0x02,umask=0x0f"}}},
    {"uncore_qpi_[0-9]*", 8, {{GP_TRAFFIC_LINK, "event=0x00,umask=0x02"}}},
    {0},
};

void gp_probes_free(gp_probes *probes) {
    for (size_t i = 0; i < probes->count; i++) {
        free(probes->items[i].events.items);
    }
    free(probes->items);
    *probes = (gp_probes){0};
}

// False if sysfs lacks the PMU, the alias or a term.
__attribute__((format(printf, 4, 5))) static bool add(gp_probes *probes, const char *name,
                                                      uint64_t period, const char *format, ...) {
    char spelling[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelling, sizeof spelling, format, arguments);
    va_end(arguments);
    struct gp_probe probe = {.name = name};
    struct gp_error error;
    if (!gp_perf_parse(spelling, &probe.events, &error) || probe.events.items->is_missing) {
        free(probe.events.items);
        return false;
    }
    probe.events.items[probe.events.count - 1].attr.sample_period = period;
    GP_PUSH(*probes, probe);
    return true;
}

static unsigned long hexadecimal_after(const char *text, const char *label) {
    const char *at = text ? strstr(text, label) : NULL;
    char digits[5];
    snprintf(digits, sizeof digits, "%.4s", at ? at + strlen(label) : "ffff");
    return strtoul(digits, NULL, 16);
}

// From "cpu:type:x86,ven0000fam0006mod008F:feature:...".
static const struct access_encoding *find_access_encoding(void) {
    char *alias = gp_line_in(gp_sysfs(), "devices/system/cpu/modalias");
    unsigned long vendor = hexadecimal_after(alias, "x86,ven");
    unsigned long family = hexadecimal_after(alias, "fam");
    unsigned long model = hexadecimal_after(alias, "mod");
    free(alias);
    for (size_t i = 0; i < GP_COUNT_OF(access_encodings); i++) {
        const struct access_encoding *encoding = &access_encodings[i];
        if (encoding->vendor == vendor && encoding->family == family &&
            encoding->first_model <= model && model <= encoding->last_model) {
            return encoding;
        }
    }
    return NULL;
}

gp_probes gp_access_probes(void) {
    const struct access_encoding *cpu = find_access_encoding();
    gp_probes probes = {0};
    if (cpu && !(add(&probes, GP_SAMPLE_LOCAL, ACCESS_PERIOD, "cpu/event=%u,umask=%u/", cpu->event,
                     cpu->local_umask) &&
                 add(&probes, GP_SAMPLE_REMOTE, ACCESS_PERIOD, "cpu/event=%u,umask=%u/", cpu->event,
                     cpu->remote_umask) &&
                 add(&probes, GP_SAMPLE_CYCLES, CYCLE_PERIOD, "cpu/cpu-cycles/") &&
                 add(&probes, GP_SAMPLE_INSTRUCTIONS, CYCLE_PERIOD, "cpu/instructions/"))) {
        gp_probes_free(&probes);
    }
    return probes;
}

gp_probes gp_latency_probes(void) {
    static const char *const cores[] = {"cpu", "cpu_core", "cpu_atom"};
    gp_probes probes = {0};
    for (size_t i = 0; i < GP_COUNT_OF(cores); i++) {
        if (gp_pmu_has(cores[i], "events/mem-loads-aux")) {
            add(&probes, GP_SAMPLE_LOAD, LOAD_PERIOD,
                "{%s/mem-loads-aux/,%s/mem-loads,ldlat=" LEAST_LATENCY "/pp}", cores[i], cores[i]);
        } else {
            add(&probes, GP_SAMPLE_LOAD, LOAD_PERIOD, "%s/mem-loads,ldlat=" LEAST_LATENCY "/pp",
                cores[i]);
        }
    }
    if (!probes.count) {
        add(&probes, GP_SAMPLE_LOAD, AMD_OPERATION_PERIOD, "ibs_op/cnt_ctl=1/");
    }
    return probes;
}

static bool add_traffic(gp_probes *probes, const struct traffic_encoding *encoding,
                        const char *pmu) {
    for (size_t i = 0; i < GP_COUNT_OF(encoding->events) && encoding->events[i].name; i++) {
        if (!add(probes, encoding->events[i].name, 0, "%s/%s/", pmu, encoding->events[i].terms)) {
            return false;
        }
        struct gp_probe *probe = &probes->items[probes->count - 1];
        const struct gp_perf_event *event = probe->events.items;
        if (!encoding->bytes_per_count && strcmp(event->unit, "MiB") != 0) {
            return false;
        }
        probe->bytes_per_count =
            encoding->bytes_per_count ? encoding->bytes_per_count : event->scale * MIB;
    }
    return true;
}

// A sum over some of the units would pass for the whole, so it is all of them or none.
static gp_probes traffic_probes(const struct traffic_encoding *encoding) {
    gp_probes probes = {0};
    for (; encoding->pmus && !probes.count; encoding++) {
        gp_pmu_names units = gp_pmu_list(encoding->pmus);
        for (size_t i = 0; i < units.count; i++) {
            if (!add_traffic(&probes, encoding, units.items[i])) {
                gp_probes_free(&probes);
                break;
            }
        }
        gp_pmu_names_free(&units);
    }
    return probes;
}

gp_probes gp_bandwidth_probes(void) {
    return traffic_probes(bandwidth_encodings);
}

gp_probes gp_link_probes(void) {
    return traffic_probes(link_encodings);
}

// The kernel fills in an older set of bits, a newer level number, or both.
const char *gp_load_server(uint64_t data_source) {
    union perf_mem_data_src source = {.val = data_source};
    unsigned hit = source.mem_lvl & PERF_MEM_LVL_HIT ? source.mem_lvl : 0;
    unsigned level = source.mem_lvl_num;
    // Hop 0 is another core of the same node. Older headers have no name for the field.
    bool is_remote = source.mem_remote && (data_source >> 43 & 7) != 1;
    if (level == PERF_MEM_LVLNUM_RAM) {
        return is_remote ? GP_SERVED_REMOTE_MEMORY : GP_SERVED_LOCAL_MEMORY;
    }
    if ((level >= PERF_MEM_LVLNUM_L1 && level <= PERF_MEM_LVLNUM_L4) ||
        level == PERF_MEM_LVLNUM_ANY_CACHE || level == PERF_MEM_LVLNUM_LFB) {
        return is_remote ? GP_SERVED_REMOTE_CACHE : GP_SERVED_CACHE;
    }
    static const struct {
        unsigned bits;
        const char *server;
    } older[] = {
        {PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, GP_SERVED_REMOTE_MEMORY},
        {PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, GP_SERVED_REMOTE_CACHE},
        {PERF_MEM_LVL_LOC_RAM, GP_SERVED_LOCAL_MEMORY},
        {PERF_MEM_LVL_L1 | PERF_MEM_LVL_LFB | PERF_MEM_LVL_L2 | PERF_MEM_LVL_L3, GP_SERVED_CACHE},
    };
    for (size_t i = 0; i < GP_COUNT_OF(older); i++) {
        if (hit & older[i].bits) {
            return older[i].server;
        }
    }
    return hit || (level && level != PERF_MEM_LVLNUM_NA) ? GP_SERVED_OTHER : NULL;
}
