// All that a frame is drawn from, and that keys change.
#ifndef GPUPERF_REPORT_SCREENS_VIEWER_H
#define GPUPERF_REPORT_SCREENS_VIEWER_H

#include "body.h"
#include "history.h"

struct gp_viewer {
    struct gp_display display;
    struct gp_moment moment;
    struct gp_busy_history history;
    gp_path path;
    struct gp_body body;
    bool is_read;     // Whether the body is that of this moment and place.
    bool is_laid_out; // Likewise, in the place's order, for `model`.
    struct gp_listing model;
    char *complaint; // Shown until the next key or moment; or NULL.
    bool is_typing;
    bool shows_help;
    bool is_paused;
    bool has_ended;
    bool has_quit;
};

static inline struct gp_place *gp_viewer_place(const struct gp_viewer *viewer) {
    return &viewer->path.items[viewer->path.count - 1];
}

struct gp_viewer gp_viewer_create(const struct gp_display *display);
// Set the history's buckets first. The former selection is not used again.
void gp_viewer_show(struct gp_viewer *viewer, const struct gp_selection *selection, bool is_live);
// Brings the body up to date for a screen like `model`.
void gp_viewer_prepare(struct gp_viewer *viewer, const struct gp_listing *model);
void gp_viewer_complain(struct gp_viewer *viewer, const char *message);
void gp_viewer_free(struct gp_viewer *viewer);

void gp_viewer_print(struct gp_viewer *viewer);
void gp_viewer_paint(struct gp_viewer *viewer);

// `key` is as gp_terminal_key gives it.
void gp_viewer_press(struct gp_viewer *viewer, int key);
void gp_add_help(gp_sheet *sheet, const struct gp_listing *model);

#endif
