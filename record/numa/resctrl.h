// Monitoring groups of our own in the resctrl file system. They are removed however the recorder
// ends: by itself; if it is killed, by a janitor process; and if both are, by the next recording.
#ifndef GPUPERF_NUMA_RESCTRL_H
#define GPUPERF_NUMA_RESCTRL_H

#include <sys/types.h>

#include "gpuperf/error.h"
#include "gpuperf/map.h"

struct gp_resctrl {
    char *root;
    char prefix[64];     // Of our groups' names.
    int64_t most_groups; // Our share of the CPU's monitoring ids.
    int64_t made_count;
    pid_t janitor;
    int janitor_fd;
};

struct gp_resctrl_group {
    char *path;
    int fd; // Locked, which tells other recordings that the group is in use.
};

// Whether groups could be made. It changes nothing.
bool gp_resctrl_check(struct gp_error *error);
bool gp_resctrl_open(struct gp_resctrl *resctrl, struct gp_error *error);
void gp_resctrl_close(struct gp_resctrl *resctrl);

// Fails when the CPU has no id left.
bool gp_resctrl_make(struct gp_resctrl *resctrl, struct gp_resctrl_group *group);
// Its threads return to the default group.
void gp_resctrl_remove(struct gp_resctrl_group *group);
// With no group, to the default one.
bool gp_resctrl_move(const struct gp_resctrl *resctrl, const struct gp_resctrl_group *group,
                     pid_t tid);
// The tids in groups that others have made. The caller frees the map.
struct gp_map gp_resctrl_claimed(const struct gp_resctrl *resctrl);

// The sum over all last-level caches of a file such as llc_occupancy. GP_NULL if any of them says
// "Unavailable", or lacks the file.
int64_t gp_resctrl_read(const struct gp_resctrl_group *group, const char *name);

#endif
