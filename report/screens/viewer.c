// Keeps the viewer's parts in step with each other.
#include "viewer.h"

#include "gpuperf/text.h"

struct gp_viewer gp_viewer_create(const struct gp_display *display) {
    struct gp_viewer viewer = {.display = *display};
    gp_path_enter(&viewer.path, gp_find_screen(display->screen), NULL);
    return viewer;
}

void gp_viewer_show(struct gp_viewer *viewer, const struct gp_selection *selection, bool is_live) {
    gp_body_free(&viewer->body);
    gp_moment_free(&viewer->moment);
    gp_viewer_complain(viewer, NULL);
    viewer->moment = gp_moment_of(selection, is_live);
    gp_busy_history_update(&viewer->history, &viewer->moment);
    viewer->is_read = false;
}

static void place_cursor(const struct gp_body *body, struct gp_place *place) {
    place->cursor = GP_MIN(place->cursor, body->rows.count ? body->rows.count - 1 : 0);
    bool is_found = false;
    for (size_t i = 0; place->followed && !is_found && i < body->rows.count; i++) {
        const struct gp_body_row *row = &body->rows.items[i];
        char *name = row->list == place->followed_list ? gp_body_name(body, row) : NULL;
        is_found = name && strcmp(name, place->followed) == 0;
        place->cursor = is_found ? i : place->cursor;
        free(name);
    }
}

void gp_viewer_prepare(struct gp_viewer *viewer, const struct gp_listing *model) {
    struct gp_place *place = gp_viewer_place(viewer);
    bool is_resized = model->width != viewer->model.width || model->height != viewer->model.height;
    viewer->model = *model;
    if (!viewer->is_read) {
        gp_body_read(&viewer->body, &viewer->path, viewer->moment.selection);
    }
    if (!viewer->is_read || !viewer->is_laid_out || is_resized) {
        gp_body_lay_out(&viewer->body, place, model);
        place_cursor(&viewer->body, place);
    }
    viewer->is_read = viewer->is_laid_out = true;
}

void gp_viewer_complain(struct gp_viewer *viewer, const char *message) {
    free(viewer->complaint);
    viewer->complaint = message ? gp_printable(message) : NULL;
}

void gp_viewer_free(struct gp_viewer *viewer) {
    gp_terminal_close(viewer->display.terminal);
    gp_body_free(&viewer->body);
    gp_moment_free(&viewer->moment);
    gp_busy_history_free(&viewer->history);
    while (viewer->path.count) {
        gp_path_leave(&viewer->path);
    }
    free(viewer->path.items);
    free(viewer->complaint);
}
