// The pinned buffers that the traced processes hold, and the nodes that each lies on. Pinned pages
// never move, so each buffer is placed once, as soon as its allocation is heard of.
#ifndef GPUPERF_NUMA_PINNED_H
#define GPUPERF_NUMA_PINNED_H

#include "../journal.h"
#include "surveyor.h"

struct gp_pinned_buffer {
    int64_t process;
    pid_t pid; // 0 if the process had gone.
    struct gp_allocation_row allocation;
    int64_t placed_ns; // 0 while it waits for a survey.
    struct gp_map shares;
    bool is_written;
};

// Set `journal`, and leave the rest zero.
struct gp_pinned {
    struct gp_journal *journal;
    GP_ARRAY(struct gp_pinned_buffer) buffers;
    struct gp_map positions;  // By process and address.
    struct gp_map levels_due; // The processes whose buffers have changed.
    bool needs_survey;
};

// Takes any allocation row, and keeps those of pinned memory. `pinned` may be NULL.
void gp_pinned_note(struct gp_pinned *pinned, int64_t process, const struct gp_allocation_row *row);
// Places the buffers that the kernel would not be asked about page by page.
void gp_pinned_place(struct gp_pinned *pinned, const struct gp_survey *survey);
// Writes the buffers whose places are certain, and how much is pinned on each node: by every
// process, or by those for which that has changed.
void gp_pinned_write(struct gp_pinned *pinned, bool is_every_process);
// Writes the remaining buffers, and forgets them all.
void gp_pinned_finish(struct gp_pinned *pinned);

// Or NULL.
const struct gp_pinned_buffer *gp_pinned_find(const struct gp_pinned *pinned, int64_t process,
                                              int64_t address);

#endif
