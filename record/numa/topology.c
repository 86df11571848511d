// Reads the nodes from sysfs, and the GPUs from the NVIDIA driver's folder in /proc.
#include "topology.h"

#include <ctype.h>
#include <inttypes.h>

#include "../scope.h"
#include "files.h"

// The rest of the line after a label, which the caller frees; or NULL.
static char *value_after(const char *text, const char *label) {
    const char *value = text ? strstr(text, label) : NULL;
    if (!value) {
        return NULL;
    }
    value += strlen(label);
    value += strspn(value, " \t");
    return gp_format("%.*s", (int)strcspn(value, "\n"), value);
}

static int64_t number_after(const char *text, const char *label) {
    char *value = value_after(text, label);
    int64_t number = value && isdigit((unsigned char)*value) ? strtoll(value, NULL, 10) : GP_NULL;
    free(value);
    return number;
}

int64_t gp_socket_of_cpu(int64_t cpu) {
    char *name = gp_format("devices/system/cpu/cpu%" PRId64 "/topology/physical_package_id", cpu);
    int64_t socket = gp_number_in(gp_sysfs(), name);
    free(name);
    return socket;
}

static void add_node(struct gp_topology *topology, int number) {
    char *folder = gp_format("%s/devices/system/node/node%d", gp_sysfs(), number);
    char *memory = gp_read_text(NULL, "%s/meminfo", folder);
    int64_t memory_kib = number_after(memory, "MemTotal:");
    struct gp_node node = {
        .number = number,
        .socket = GP_NULL,
        .memory_bytes = memory_kib == GP_NULL ? GP_NULL : memory_kib << 10,
        .cpus = gp_line_in(folder, "cpulist"),
        .distances = gp_line_in(folder, "distance"),
    };
    gp_cpus cpus = gp_parse_cpus(node.cpus);
    for (size_t i = 0; i < cpus.count; i++) {
        int64_t socket = gp_socket_of_cpu(cpus.items[i]);
        node.socket = i == 0 || socket == node.socket ? socket : GP_NULL;
        gp_map_set(&topology->node_of_cpu, cpus.items[i], number);
    }
    GP_PUSH(topology->nodes, node);
    free(cpus.items);
    free(memory);
    free(folder);
}

struct gp_topology gp_topology_read(void) {
    struct gp_topology topology = {0};
    char *online = gp_line_in(gp_sysfs(), "devices/system/node/online");
    gp_cpus numbers = gp_parse_cpus(online);
    for (size_t i = 0; i < numbers.count; i++) {
        add_node(&topology, numbers.items[i]);
    }
    free(numbers.items);
    free(online);
    return topology;
}

void gp_topology_free(struct gp_topology *topology) {
    for (size_t i = 0; i < topology->nodes.count; i++) {
        free(topology->nodes.items[i].cpus);
        free(topology->nodes.items[i].distances);
    }
    free(topology->nodes.items);
    gp_map_free(&topology->node_of_cpu);
}

int64_t gp_node_of_socket(const struct gp_topology *topology, int64_t socket) {
    int64_t node = GP_NULL;
    size_t count = 0;
    for (size_t i = 0; socket != GP_NULL && i < topology->nodes.count; i++) {
        if (topology->nodes.items[i].socket == socket) {
            node = topology->nodes.items[i].number;
            count++;
        }
    }
    return count == 1 ? node : GP_NULL;
}

// Firmware often names no node where there is only one.
static int64_t node_of_device(const struct gp_topology *topology, const char *pci) {
    char *name = gp_format("bus/pci/devices/%s/numa_node", pci);
    int64_t node = gp_number_in(gp_sysfs(), name);
    free(name);
    return node == GP_NULL && topology->nodes.count == 1 ? topology->nodes.items[0].number : node;
}

static struct gp_gpu_slot read_slot(const struct gp_topology *topology, const char *folder) {
    char *text = gp_read_text(NULL, "%s/information", folder);
    struct gp_gpu_slot slot = {
        .pci = gp_format("%s", strrchr(folder, '/') + 1),
        .uuid = value_after(text, "GPU UUID:"),
        .name = value_after(text, "Model:"),
        .minor = number_after(text, "Device Minor:"),
    };
    slot.node = node_of_device(topology, slot.pci);
    if (slot.uuid && strchr(slot.uuid, '?')) {
        free(slot.uuid);
        slot.uuid = NULL;
    }
    free(text);
    return slot;
}

gp_gpu_slots gp_gpu_slots_read(const struct gp_topology *topology) {
    gp_gpu_slots slots = {0};
    glob_t folders = gp_paths_in(gp_sysfs(), "../proc/driver/nvidia/gpus/*");
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        GP_PUSH(slots, read_slot(topology, folders.gl_pathv[i]));
    }
    globfree(&folders);
    return slots;
}

void gp_gpu_slots_free(gp_gpu_slots *slots) {
    for (size_t i = 0; i < slots->count; i++) {
        free(slots->items[i].pci);
        free(slots->items[i].uuid);
        free(slots->items[i].name);
    }
    free(slots->items);
    *slots = (gp_gpu_slots){0};
}
