// A file that is written beside its output, and takes that name once it is whole.
#ifndef GPUPERF_IMPORT_DRAFT_H
#define GPUPERF_IMPORT_DRAFT_H

#include <stdbool.h>

struct gp_file_draft {
    char *output; // With links followed, so that they are kept.
    char *path;
    bool has_name;
    int fd;
};

// These two set errno when they fail. A draft starts as zeros, and is closed whatever happens.
bool gp_file_draft_open(struct gp_file_draft *draft, const char *output);
bool gp_file_draft_publish(struct gp_file_draft *draft, bool keeps_old_output);
void gp_file_draft_close(struct gp_file_draft *draft);

#endif
