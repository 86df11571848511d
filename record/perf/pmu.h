// The performance-monitoring units that sysfs describes.
#ifndef GPUPERF_RECORD_PERF_PMU_H
#define GPUPERF_RECORD_PERF_PMU_H

#include <linux/perf_event.h>

#include "gpuperf/error.h"
#include "gpuperf/memory.h"

typedef GP_ARRAY(int) gp_cpus;
typedef GP_ARRAY(char *) gp_pmu_names;

const char *gp_sysfs(void);

// A file of the PMU's folder, such as "caps/ldlat", without its last line break; or NULL. The
// caller frees it.
__attribute__((format(printf, 2, 3))) char *gp_pmu_read(const char *pmu, const char *format, ...);
bool gp_pmu_has(const char *pmu, const char *file);
// Those whose names match, in order.
gp_pmu_names gp_pmu_list(const char *pattern);
void gp_pmu_names_free(gp_pmu_names *names);

// Sets the bits that the PMU's format gives the term.
bool gp_pmu_set_term(const char *pmu, const char *term, unsigned long long value,
                     struct perf_event_attr *attr, struct gp_error *error);

// "0-3,8". The caller frees the items of each.
gp_cpus gp_parse_cpus(const char *list);
// Where the PMU's events are opened: its own list, or every online CPU. `pmu` may be empty.
gp_cpus gp_pmu_cpus(const char *pmu);

#endif
