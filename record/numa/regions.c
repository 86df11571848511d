// Looks addresses up in /proc/PID/maps.
#include "regions.h"

#include <inttypes.h>
#include <stdio.h>

#include "../scope.h"
#include "pinned.h"

// The fields of a line before its path: addresses, permissions, offset, device and inode.
#define FIELDS_BEFORE_PATH 5

struct mapping {
    int64_t start;
    int64_t end;
    const char *path; // Or empty.
};

struct gp_mapping_list {
    pid_t pid;
    char *text; // Holds the paths.
    GP_ARRAY(struct mapping) mappings;
};

static struct gp_mapping_list read_list(pid_t pid) {
    struct gp_mapping_list list = {.pid = pid, .text = gp_read_text(NULL, "/proc/%d/maps", pid)};
    char *rest = list.text;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *dash;
        struct mapping mapping = {.start = (int64_t)strtoull(line, &dash, 16), .path = line};
        mapping.end = (int64_t)strtoull(dash + 1, NULL, 16);
        for (int field = 0; field < FIELDS_BEFORE_PATH; field++) {
            mapping.path += strcspn(mapping.path, " ");
            mapping.path += strspn(mapping.path, " ");
        }
        if (mapping.start >= 0) {
            GP_PUSH(list.mappings, mapping);
        }
    }
    return list;
}

static int compare_to_mapping(const void *key, const void *item) {
    const struct mapping *mapping = item;
    int64_t address = *(const int64_t *)key;
    return (address >= mapping->end) - (address < mapping->start);
}

static const struct mapping *find_mapping(struct gp_regions *regions, pid_t pid, int64_t address) {
    size_t i = 0;
    while (i < regions->lists.count && regions->lists.items[i].pid != pid) {
        i++;
    }
    if (i == regions->lists.count) {
        GP_PUSH(regions->lists, read_list(pid));
    }
    const struct gp_mapping_list *list = &regions->lists.items[i];
    return list->mappings.count ? bsearch(&address, list->mappings.items, list->mappings.count,
                                          sizeof(struct mapping), compare_to_mapping)
                                : NULL;
}

static int64_t name_at(struct gp_writer *writer, const char *sort, int64_t address) {
    char name[64];
    snprintf(name, sizeof name, "%s at 0x%" PRIx64, sort, (uint64_t)address);
    return gp_writer_text(writer, name);
}

int64_t gp_region_of(struct gp_regions *regions, struct gp_journal *journal, int64_t process,
                     pid_t pid, int64_t address) {
    if (address < 0) {
        return gp_writer_text(journal->writer, "[kernel]");
    }
    const struct gp_pinned_buffer *buffer = gp_pinned_find(journal->pinned, process, address);
    if (buffer) {
        return name_at(journal->writer, "pinned", buffer->allocation.address);
    }
    const struct mapping *mapping = find_mapping(regions, pid, address);
    return !mapping         ? GP_NULL
           : *mapping->path ? gp_writer_text(journal->writer, mapping->path)
                            : name_at(journal->writer, "anonymous", mapping->start);
}

void gp_regions_free(struct gp_regions *regions) {
    for (size_t i = 0; i < regions->lists.count; i++) {
        free(regions->lists.items[i].text);
        free(regions->lists.items[i].mappings.items);
    }
    free(regions->lists.items);
    *regions = (struct gp_regions){0};
}
