// Reads the folders under bus/event_source/devices.
#include "pmu.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../scope.h"

#define DEVICES "%s/bus/event_source/devices/%s"
#define MOST_CPUS 8192

const char *gp_sysfs(void) {
    const char *root = getenv("GPUPERF_SYSFS");
    return root && *root ? root : "/sys";
}

char *gp_pmu_read(const char *pmu, const char *format, ...) {
    char file[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file, sizeof file, format, arguments);
    va_end(arguments);
    char *text = *pmu ? gp_read_text(NULL, DEVICES "/%s", gp_sysfs(), pmu, file) : NULL;
    if (text) {
        text[strcspn(text, "\n")] = '\0';
    }
    return text;
}

bool gp_pmu_has(const char *pmu, const char *file) {
    char *text = gp_pmu_read(pmu, "%s", file);
    bool has = text;
    free(text);
    return has;
}

gp_pmu_names gp_pmu_list(const char *pattern) {
    gp_pmu_names names = {0};
    char *paths = gp_format(DEVICES, gp_sysfs(), pattern);
    glob_t found;
    if (glob(paths, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            GP_PUSH(names, gp_format("%s", basename(found.gl_pathv[i])));
        }
        globfree(&found);
    }
    free(paths);
    return names;
}

void gp_pmu_names_free(gp_pmu_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    free(names->items);
}

gp_cpus gp_parse_cpus(const char *list) {
    gp_cpus cpus = {0};
    for (char *end; list && *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++) {
            GP_PUSH(cpus, (int)cpu);
        }
    }
    return cpus;
}

gp_cpus gp_pmu_cpus(const char *pmu) {
    char *list = gp_pmu_read(pmu, "cpumask");
    list = list ? list : gp_pmu_read(pmu, "cpus");
    list = list ? list : gp_read_text(NULL, "/sys/devices/system/cpu/online");
    gp_cpus cpus = gp_parse_cpus(list);
    free(list);
    return cpus;
}

static __u64 *config_named(struct perf_event_attr *attr, const char *name, size_t size) {
    static const char *const names[] = {"config", "config1", "config2"};
    __u64 *configs[] = {&attr->config, &attr->config1, &attr->config2};
    for (size_t i = 0; i < GP_COUNT_OF(names); i++) {
        if (strlen(names[i]) == size && strncmp(name, names[i], size) == 0) {
            return configs[i];
        }
    }
    return NULL;
}

// A format such as "config:0-7,32-35" spreads the value over those bits, lowest first.
bool gp_pmu_set_term(const char *pmu, const char *term, unsigned long long value,
                     struct perf_event_attr *attr, struct gp_error *error) {
    __u64 *config = config_named(attr, term, strlen(term));
    if (config) {
        *config = value;
        return true;
    }
    char *format = gp_pmu_read(pmu, "format/%s", term);
    char *colon = format ? strchr(format, ':') : NULL;
    config = colon ? config_named(attr, format, colon - format) : NULL;
    gp_cpus bits = gp_parse_cpus(config ? colon + 1 : NULL);
    for (size_t i = 0; config && i < bits.count && bits.items[i] < 64; i++, value >>= 1) {
        *config = (*config & ~(1ULL << bits.items[i])) | (value & 1) << bits.items[i];
    }
    free(bits.items);
    free(format);
    if (!config) {
        return gp_fail_usage(error, "%s has no event or term '%s'; see " DEVICES, pmu, term,
                             gp_sysfs(), pmu);
    }
    return !value || gp_fail_usage(error, "%s's term %s has only %zu bits", pmu, term, bits.count);
}
