// Sums, grouped by whose they are and where. Each table of locality is one of these.
#ifndef GPUPERF_REPORT_NUMA_TALLY_H
#define GPUPERF_REPORT_NUMA_TALLY_H

#include "gpuperf/map.h"
#include "gpuperf/schema.h"

#define GP_SUM_COUNT 6

struct gp_whose {
    int64_t host; // The text of its name.
    int64_t process;
    int64_t thread;
    int64_t node;
    int64_t home;   // A second node: a page's, or a GPU's.
    int64_t detail; // What else tells rows apart: a call chain, a region, a site.
};

// In which every member not named is GP_NULL.
#define GP_WHOSE(...)                      \
    ((struct gp_whose){.host = GP_NULL,    \
                       .process = GP_NULL, \
                       .thread = GP_NULL,  \
                       .node = GP_NULL,    \
                       .home = GP_NULL,    \
                       .detail = GP_NULL,  \
                       __VA_ARGS__})

struct gp_sums {
    struct gp_whose of;
    int64_t sum[GP_SUM_COUNT];
    int64_t mark; // Not a sum, but a latest or greatest value. GP_NULL at first.
};

// All zeros is an empty one.
struct gp_sums_table {
    GP_ARRAY(struct gp_sums) rows;
    struct gp_interner positions;
};

// Good until the next row is added.
struct gp_sums *gp_sums_at(struct gp_sums_table *table, struct gp_whose whose);
// All zeros, with no mark, if there is no such row.
struct gp_sums gp_sums_of(const struct gp_sums_table *table, struct gp_whose whose);
// An unknown or negative amount adds nothing.
void gp_sums_add(struct gp_sums *sums, int which, int64_t amount);
void gp_sums_free(struct gp_sums_table *table);

// A copy of the rows, the greatest `which` first. The caller frees it.
struct gp_sums *gp_sums_ranked(const struct gp_sums_table *table, int which);

#endif
