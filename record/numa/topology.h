// The machine's nodes, and which CPUs and GPUs belong to each.
#ifndef GPUPERF_NUMA_TOPOLOGY_H
#define GPUPERF_NUMA_TOPOLOGY_H

#include "gpuperf/map.h"
#include "gpuperf/schema.h"

// A gp_node's and a gp_gpu_slot's numbers may be GP_NULL, and their texts NULL.
struct gp_node {
    int64_t number;
    int64_t socket;
    int64_t memory_bytes;
    char *cpus;
    char *distances;
};

struct gp_topology {
    GP_ARRAY(struct gp_node) nodes; // None if the kernel has no NUMA support.
    struct gp_map node_of_cpu;
};

struct gp_topology gp_topology_read(void);
void gp_topology_free(struct gp_topology *topology);

static inline int64_t gp_node_of_cpu(const struct gp_topology *topology, int64_t cpu) {
    return gp_map_get(&topology->node_of_cpu, cpu, GP_NULL);
}

int64_t gp_socket_of_cpu(int64_t cpu);
// GP_NULL unless the socket is just one node.
int64_t gp_node_of_socket(const struct gp_topology *topology, int64_t socket);

struct gp_gpu_slot {
    char *pci;
    char *uuid; // The driver may not know it until the GPU is first used.
    char *name;
    int64_t minor; // As in /dev/nvidia0.
    int64_t node;
};

typedef GP_ARRAY(struct gp_gpu_slot) gp_gpu_slots;

// In order of PCI address.
gp_gpu_slots gp_gpu_slots_read(const struct gp_topology *topology);
void gp_gpu_slots_free(gp_gpu_slots *slots);

#endif
