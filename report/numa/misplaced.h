// Finds the processes whose threads or memory are on the wrong node, and says how to run them.
#ifndef GPUPERF_REPORT_NUMA_MISPLACED_H
#define GPUPERF_REPORT_NUMA_MISPLACED_H

#include "gpuperf/memory.h"
#include "gpuperf/selection.h"

struct gp_locality;
struct gp_page;
struct gp_table;

#define GP_MISPLACED_CAUSE "numa"
#define GP_MISPLACED_TITLE "Threads or memory on the wrong NUMA node"

struct gp_misplacement {
    int64_t process;
    int64_t node; // The right one: its GPU's, or with no GPU, the one that it runs on.
    int64_t site; // That allocated the most pinned memory elsewhere, as in frames.h; or GP_NULL.
    char *evidence;
    char *command; // The numactl line.
    char *advice;  // Includes it.
};

typedef GP_ARRAY(struct gp_misplacement) gp_misplacements;

gp_misplacements gp_find_misplacements(const struct gp_locality *locality);
gp_misplacements gp_misplacements_of(const struct gp_selection *selection);
void gp_misplacements_free(gp_misplacements *misplacements);

// As findings of `explain`, in CSV and in JSON, after the `ranked` ones that have savings.
void gp_put_misplacement_rows(struct gp_table *table, const struct gp_trace *trace,
                              const gp_misplacements *all, size_t ranked);
void gp_put_misplacement_objects(struct gp_page *page, const struct gp_trace *trace,
                                 const gp_misplacements *all, size_t ranked);

#endif
