// Where each sampled process has its code. It follows the kernel's records, and reads /proc for a
// process whose beginning they did not show.
#ifndef GPUPERF_RECORD_PERF_SPACES_H
#define GPUPERF_RECORD_PERF_SPACES_H

#include "modules.h"
#include "records.h"

// The last samples of a process can follow the end of its first thread.
#define GP_ENDED_SPACES 64

struct gp_space;

// Set `pythons`, which is told of interpreters and may be NULL, and leave the rest zero.
struct gp_spaces {
    struct gp_pythons *pythons;
    struct gp_modules modules;
    struct gp_map by_pid; // Pointers.
    int64_t generation;
    pid_t ended[GP_ENDED_SPACES];
    size_t ended_count;
    const char *unknown_python; // The path of an interpreter whose frames cannot be read, or NULL.
};

void gp_spaces_follow(struct gp_spaces *spaces, const struct gp_perf_record *record);
// After records have been missed: each process is read from /proc when it is next asked for.
void gp_spaces_doubt(struct gp_spaces *spaces);
// Good until the next record is followed.
const struct gp_space *gp_spaces_of(struct gp_spaces *spaces, pid_t pid);
void gp_spaces_free(struct gp_spaces *spaces);

struct gp_location {
    struct gp_module *module; // NULL if nothing is mapped there.
    uint64_t address;         // As the module counts.
};

struct gp_location gp_space_locate(const struct gp_space *space, uint64_t address);

#endif
