// Names the region of memory that an address is in: a pinned buffer, or else a mapping.
#ifndef GPUPERF_NUMA_REGIONS_H
#define GPUPERF_NUMA_REGIONS_H

#include "../journal.h"

struct gp_mapping_list;

// All zeros is an empty one.
struct gp_regions {
    GP_ARRAY(struct gp_mapping_list) lists;
};

// The id of the name, or GP_NULL if the address is no longer mapped.
int64_t gp_region_of(struct gp_regions *regions, struct gp_journal *journal, int64_t process,
                     pid_t pid, int64_t address);
// Forgets what it has read of every process, since mappings come and go.
void gp_regions_free(struct gp_regions *regions);

#endif
