// Keeps each process's executable mappings in order of address.
#include "spaces.h"

#include <stdio.h>
#include <sys/stat.h>

#include "../scope.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct gp_module *module;
};

struct gp_space {
    pid_t pid;
    int64_t generation;
    bool has_ended;
    bool has_own_root; // It is in a container, whose files we reach through /proc.
    struct gp_interpreter interpreter;
    GP_ARRAY(struct mapping) mappings;
};

// The position of the first mapping that ends after the address.
static size_t first_after(const struct gp_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct gp_location gp_space_locate(const struct gp_space *space, uint64_t address) {
    size_t at = first_after(space, address);
    if (at == space->mappings.count || space->mappings.items[at].start > address) {
        return (struct gp_location){0};
    }
    const struct mapping *mapping = &space->mappings.items[at];
    uint64_t offset = address - mapping->start + mapping->offset;
    return (struct gp_location){mapping->module, gp_module_address(mapping->module, offset)};
}

// What it overlaps is cut back.
static void insert(struct gp_space *space, struct mapping added) {
    struct mapping *items = GP_RESERVE(space->mappings, space->mappings.count + 2);
    size_t first = first_after(space, added.start);
    size_t last = first;
    while (last < space->mappings.count && items[last].start < added.end) {
        last++;
    }
    struct mapping pieces[3];
    size_t count = 0;
    if (first < last && items[first].start < added.start) {
        pieces[count] = items[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < last && items[last - 1].end > added.end) {
        pieces[count] = items[last - 1];
        pieces[count].offset += added.end - pieces[count].start;
        pieces[count++].start = added.end;
    }
    memmove(items + first + count, items + last, (space->mappings.count - last) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count += count - (last - first);
}

static void set_interpreter(struct gp_spaces *spaces, struct gp_space *space,
                            struct gp_interpreter interpreter) {
    if (spaces->pythons && (interpreter.layout || space->interpreter.layout)) {
        gp_pythons_set(spaces->pythons, space->pid, interpreter);
    }
    space->interpreter = interpreter;
}

static void look_for_python(struct gp_spaces *spaces, struct gp_space *space,
                            const struct mapping *mapping) {
    struct gp_module *module = mapping->module;
    if (!spaces->pythons || !strstr(basename(module->path), "python")) {
        return;
    }
    // A mapping may start in the last page of the segment before, but it ends in its own.
    uint64_t inside = (mapping->end - mapping->start) / 2;
    uint64_t bias = mapping->start + inside - gp_module_address(module, mapping->offset + inside);
    struct gp_interpreter found = module->interpreter;
    if (found.layout) {
        found.runtime += bias;
        found.code_type += bias;
        set_interpreter(spaces, space, found);
    } else if (module->is_interpreter) {
        spaces->unknown_python = module->path;
    }
}

static void add_mapping(struct gp_spaces *spaces, struct gp_space *space, struct mapping mapping,
                        const char *name, uint64_t inode) {
    bool is_anonymous = !*name || strcmp(name, "//anon") == 0;
    char *path = is_anonymous ? gp_format("[generated code]")
                 : space->has_own_root && *name == '/'
                     ? gp_format("/proc/%d/root%s", space->pid, name)
                     : gp_format("%s", name);
    mapping.module = gp_modules_find(&spaces->modules, path, inode);
    free(path);
    if (mapping.start < mapping.end) {
        insert(space, mapping);
        look_for_python(spaces, space, &mapping);
    }
}

static bool has_own_root(pid_t pid) {
    char path[32];
    struct stat ours;
    struct stat its;
    snprintf(path, sizeof path, "/proc/%d/root", pid);
    return stat("/", &ours) == 0 && stat(path, &its) == 0 &&
           (ours.st_dev != its.st_dev || ours.st_ino != its.st_ino);
}

// "START-END r-xp OFFSET DEVICE INODE PATH"
static void read_mappings(struct gp_spaces *spaces, struct gp_space *space) {
    space->has_own_root = has_own_root(space->pid);
    char *text = gp_read_text(NULL, "/proc/%d/maps", space->pid);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *fields[5];
        for (size_t i = 0; i < GP_COUNT_OF(fields); i++) {
            fields[i] = strsep(&line, " ");
        }
        if (fields[4] && strchr(fields[1], 'x')) {
            char *dash;
            struct mapping mapping = {.start = strtoull(fields[0], &dash, 16)};
            mapping.end = strtoull(dash + 1, NULL, 16);
            mapping.offset = strtoull(fields[2], NULL, 16);
            add_mapping(spaces, space, mapping, line ? line + strspn(line, " ") : "",
                        strtoull(fields[4], NULL, 10));
        }
    }
    free(text);
}

static struct gp_space *find(const struct gp_spaces *spaces, pid_t pid) {
    return (struct gp_space *)gp_map_get(&spaces->by_pid, pid, 0);
}

static void forget(struct gp_spaces *spaces, struct gp_space *space) {
    if (space) {
        set_interpreter(spaces, space, (struct gp_interpreter){0});
        gp_map_remove(&spaces->by_pid, space->pid);
        free(space->mappings.items);
        free(space);
    }
}

static struct gp_space *start_empty(struct gp_spaces *spaces, pid_t pid) {
    forget(spaces, find(spaces, pid));
    struct gp_space *space = gp_allocate(1, sizeof *space);
    *space = (struct gp_space){.pid = pid, .generation = spaces->generation};
    gp_map_set(&spaces->by_pid, pid, (int64_t)space);
    return space;
}

static struct gp_space *space_of(struct gp_spaces *spaces, pid_t pid) {
    struct gp_space *space = find(spaces, pid);
    if (!space || space->generation != spaces->generation) {
        space = space ? space : start_empty(spaces, pid);
        space->generation = spaces->generation;
        read_mappings(spaces, space);
    }
    return space;
}

const struct gp_space *gp_spaces_of(struct gp_spaces *spaces, pid_t pid) {
    return space_of(spaces, pid);
}

void gp_spaces_doubt(struct gp_spaces *spaces) {
    spaces->generation++;
}

static void follow_fork(struct gp_spaces *spaces, pid_t pid, pid_t parent_pid) {
    const struct gp_space *parent = space_of(spaces, parent_pid);
    struct gp_space *child = start_empty(spaces, pid);
    child->has_own_root = parent->has_own_root;
    for (size_t i = 0; i < parent->mappings.count; i++) {
        GP_PUSH(child->mappings, parent->mappings.items[i]);
    }
    set_interpreter(spaces, child, parent->interpreter);
}

static void follow_exit(struct gp_spaces *spaces, pid_t pid) {
    pid_t *slot = &spaces->ended[spaces->ended_count++ % GP_ENDED_SPACES];
    struct gp_space *oldest = find(spaces, *slot);
    forget(spaces, oldest && oldest->has_ended ? oldest : NULL);
    *slot = pid;
    if (find(spaces, pid)) {
        find(spaces, pid)->has_ended = true;
    }
}

void gp_spaces_follow(struct gp_spaces *spaces, const struct gp_perf_record *record) {
    if (record->type == PERF_RECORD_MMAP2) {
        struct mapping mapping = {record->address, record->address + record->size, record->offset,
                                  NULL};
        add_mapping(spaces, space_of(spaces, record->pid), mapping, record->name, record->inode);
    } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        start_empty(spaces, record->pid)->has_own_root = has_own_root(record->pid);
    } else if (record->type == PERF_RECORD_FORK && record->pid != record->parent_pid) {
        follow_fork(spaces, record->pid, record->parent_pid);
    } else if (record->type == PERF_RECORD_EXIT && record->pid == record->tid) {
        follow_exit(spaces, record->pid);
    }
}

void gp_spaces_free(struct gp_spaces *spaces) {
    for (size_t i = 0; i < spaces->by_pid.capacity; i++) {
        if (spaces->by_pid.slots[i].used) {
            struct gp_space *space = (struct gp_space *)spaces->by_pid.slots[i].value;
            free(space->mappings.items);
            free(space);
        }
    }
    gp_map_free(&spaces->by_pid);
    gp_modules_free(&spaces->modules);
}
