// Keeps the path of places, and applies its filters.
#include "place.h"

#include "sheet.h"

void gp_path_enter(gp_path *path, const struct gp_screen *screen, const struct gp_filter *filter) {
    struct gp_place place = {.screen = screen};
    if (filter) {
        place.filter = *filter;
        place.filter.glob = gp_format("%s", filter->glob);
    }
    GP_PUSH(*path, place);
}

void gp_path_leave(gp_path *path) {
    struct gp_place *place = &path->items[--path->count];
    free((char *)place->filter.glob);
    free(place->followed);
}

// Unlike the filters of a command line, those of one key are not alternatives.
struct gp_selection gp_path_narrow(const gp_path *path, const struct gp_selection *whole) {
    struct gp_selection narrowed = *whole;
    memset(&narrowed.filters, 0, sizeof narrowed.filters);
    for (size_t i = 0; i < whole->filters.count; i++) {
        GP_PUSH(narrowed.filters, whole->filters.items[i]);
    }
    for (size_t i = 1; i < path->count; i++) {
        struct gp_filter filter = path->items[i].filter;
        filter.clause = narrowed.filters.count;
        narrowed.kinds &= filter.is_negated ? GP_EVERY_KIND : filter.key->kinds;
        GP_PUSH(narrowed.filters, filter);
    }
    return narrowed;
}

char *gp_path_describe(const gp_path *path, int width) {
    struct gp_output text = {0};
    for (size_t i = 1; i < path->count; i++) {
        const struct gp_filter *filter = &path->items[i].filter;
        int room = width / (int)(path->count - 1) - (int)strlen(filter->key->name) - 5;
        char *glob =
            gp_fitted_name(filter->glob, room, filter->is_exact && filter->key->is_function);
        gp_put_format(&text, "%s%s%s%s", i > 1 ? " > " : "", filter->key->name,
                      filter->is_negated ? "!=" : "=", glob);
        free(glob);
    }
    gp_put_char(&text, '\0');
    char *described = gp_format("%s", text.start);
    gp_output_close(&text);
    return described;
}
