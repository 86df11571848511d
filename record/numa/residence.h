// Asks the kernel on which nodes another process's memory lies.
#ifndef GPUPERF_NUMA_RESIDENCE_H
#define GPUPERF_NUMA_RESIDENCE_H

#include <sys/types.h>

#include "gpuperf/map.h"

// What one mapping has on one node. A mapping with no pages has one, with no node and no bytes.
struct gp_residence {
    int64_t address;  // Where the mapping starts.
    const char *sort; // A literal, as the name of a numa_pages row.
    char policy[64];
    int64_t node;
    int64_t bytes;
};

typedef GP_ARRAY(struct gp_residence) gp_residences;

// Parses /proc/PID/numa_maps, and spoils the text. The caller frees the items.
gp_residences gp_parse_numa_maps(char *text);

// In the next two, `shares` gets the buffer's bytes by node, under GP_NULL those of no known node.

// Asks for each page, or for a few thousand of a larger buffer. False if the kernel does not
// answer, as under a container's filter of system calls.
bool gp_place_by_pages(pid_t pid, int64_t address, int64_t size, struct gp_map *shares);
// Can tell only if the mapping is the buffer, or is all on one node.
void gp_place_by_mapping(const gp_residences *residences, int64_t address, int64_t size,
                         struct gp_map *shares);

// Or GP_NULL.
int64_t gp_node_of_page(pid_t pid, int64_t address);

#endif
