// The table of screens. A screen is a few ranked lists, or else whatever a report prints.
#ifndef GPUPERF_REPORT_SCREENS_SCREENS_H
#define GPUPERF_REPORT_SCREENS_SCREENS_H

#include "gpuperf/screens.h"
#include "scan/scan.h"

#define GP_MOST_LISTS 3

struct gp_list {
    const char *keys;                // As --sort takes them. NULL ends a screen's lists.
    const char *fields;              // As --fields takes them, or NULL.
    gp_kind_set kinds;               // What it counts; or 0 to leave that to the keys.
    const char *next;                // The screen that opens on one of its rows, or NULL.
    const char *keys_without_stacks; // To use in a trace that has none, if they are others.
};

struct gp_screen {
    const char *name;
    const char *meaning;
    struct gp_list lists[GP_MOST_LISTS];
    void (*print)(const struct gp_selection *selection, const struct gp_listing *listing);
    bool is_digest; // Its lists are cut short, to fit together.
    bool needs_stacks;
};

// In the order of their tabs.
extern const struct gp_screen gp_screens[];
extern const size_t gp_screen_count;

// The first, for NULL; NULL if there is none of that name.
const struct gp_screen *gp_find_screen(const char *name);

#endif
