// Composes a frame: the header and the body; and on a terminal the tabs, the cursor and the hints.
#include <ctype.h>

#include "gpuperf/text.h"
#include "header.h"
#include "terminal.h"
#include "viewer.h"

#define PLAIN_ROWS 10
#define MOST_ROWS 1000
#define LEAST_BODY_LINES 4

static const char *state_of(const struct gp_viewer *viewer) {
    return viewer->has_ended ? "ended" : viewer->is_paused ? "paused" : NULL;
}

static void add_filters(gp_sheet *sheet, const struct gp_viewer *viewer,
                        const struct gp_listing *model) {
    const char *search = gp_viewer_place(viewer)->search;
    bool has_search = *search && !viewer->is_typing;
    if (viewer->path.count < 2 && !has_search) {
        return;
    }
    char *path = gp_path_describe(&viewer->path, model->width - 6);
    char *line = gp_format("Only %s%s%s%s", path, *path && has_search ? " > " : "",
                           has_search ? "/" : "", has_search ? search : "");
    gp_sheet_add(sheet, model, GP_GOOD, line);
    free(line);
    free(path);
}

void gp_viewer_print(struct gp_viewer *viewer) {
    struct gp_listing model = viewer->display.listing;
    model.height = 0;
    model.limit = model.limit ? model.limit : PLAIN_ROWS;
    gp_sheet sheet = {0};

    gp_add_header(&sheet, &model, &viewer->moment, &viewer->history, state_of(viewer), 0);
    gp_sheet_add_gap(&sheet);
    add_filters(&sheet, viewer, &model);
    viewer->is_laid_out = false;
    gp_viewer_prepare(viewer, &model);
    for (size_t i = 0; i < sheet.count; i++) {
        fprintf(model.stream, "%s\n", sheet.items[i]);
    }
    for (size_t i = 0; i < viewer->body.sheet.count; i++) {
        fprintf(model.stream, "%s\n", viewer->body.sheet.items[i]);
    }
    gp_sheet_clear(&sheet);
}

// Of the tabs from `first` to `last`.
static int tabs_width(size_t first, size_t last, bool has_numbers) {
    int width = 0;
    for (size_t i = first; i <= last; i++) {
        width += (int)strlen(gp_screens[i].name) + (has_numbers ? 4 : 2);
    }
    return width;
}

static void add_tabs(gp_sheet *sheet, const struct gp_screen *chosen, int width) {
    bool has_numbers = tabs_width(0, gp_screen_count - 1, true) <= width;
    size_t first = 0;
    while (&gp_screens[first] < chosen &&
           tabs_width(first, chosen - gp_screens, has_numbers) > width) {
        first++;
    }
    struct gp_output line = {0};
    for (size_t i = first; i < gp_screen_count; i++) {
        const char *name = gp_screens[i].name;
        gp_put_string(&line, &gp_screens[i] == chosen ? GP_INVERTED " " : " ");
        if (has_numbers && i < 10) {
            gp_put_format(&line, "%zu ", (i + 1) % 10);
        }
        gp_put_format(&line, "%c%s " GP_UNSTYLED, toupper(*name), name + 1);
    }
    GP_PUSH(*sheet, gp_format("%.*s", (int)line.size, line.start));
    gp_output_close(&line);
}

static char *footer_of(const struct gp_viewer *viewer) {
    if (viewer->is_typing) {
        char *typed = gp_printable(gp_viewer_place(viewer)->search);
        char *prompt = gp_format("Part of a name, or KEY=GLOB: %s" GP_INVERTED " ", typed);
        free(typed);
        return prompt;
    }
    if (viewer->complaint) {
        return gp_format(GP_INVERTED "%s", viewer->complaint);
    }
    return gp_format(GP_DIMMED "%s%s",
                     viewer->shows_help
                         ? "Any key goes back"
                         : "q quit  ? help  Tab screen  Enter open  Esc back  s sort  / filter",
                     viewer->moment.is_live && !viewer->shows_help ? "  p pause" : "");
}

// Keeps the cursor in view. The top line is kept clear of it, for a heading to cover.
static void scroll_body(const struct gp_body *body, struct gp_place *place, size_t height) {
    if (body->rows.count) {
        size_t line = body->rows.items[place->cursor].line;
        place->top_line = place->cursor ? GP_MIN(place->top_line, line - 1) : 0;
        place->top_line = GP_MAX(place->top_line + height, line + 1) - height;
    }
    place->top_line = GP_MIN(place->top_line, GP_MAX(body->sheet.count, height) - height);
}

static void paint_body(struct gp_viewer *viewer, int top, int height) {
    const struct gp_body *body = &viewer->body;
    struct gp_place *place = gp_viewer_place(viewer);
    scroll_body(body, place, (size_t)height);
    size_t end = GP_MIN(body->sheet.count, place->top_line + (size_t)height);
    for (size_t line = place->top_line; line < end; line++) {
        bool is_chosen = body->rows.count && body->rows.items[place->cursor].line == line;
        gp_terminal_put(viewer->display.terminal, top + (int)(line - place->top_line),
                        body->sheet.items[line], is_chosen);
    }
    for (size_t i = 0; i < body->rows.count; i++) {
        const struct gp_body_row *row = &body->rows.items[i];
        if (row->line == place->top_line && i != place->cursor) {
            gp_terminal_put(viewer->display.terminal, top, body->sheet.items[row->heading_line],
                            false);
        }
    }
}

static void add_top(gp_sheet *sheet, const struct gp_viewer *viewer,
                    const struct gp_listing *model) {
    if (viewer->shows_help) {
        gp_add_help(sheet, model);
        return;
    }
    if (!viewer->moment.trace) {
        gp_sheet_add(sheet, model, GP_FAINT, "Waiting for the recording...");
        return;
    }
    gp_add_header(sheet, model, &viewer->moment, &viewer->history, state_of(viewer),
                  GP_MAX(model->height / 4 - 3, 2));
    size_t most_lines = GP_MAX(model->height - LEAST_BODY_LINES - 3, 1);
    while (sheet->count > most_lines) {
        free(sheet->items[--sheet->count]);
    }
    add_tabs(sheet, gp_viewer_place(viewer)->screen, model->width);
    add_filters(sheet, viewer, model);
}

void gp_viewer_paint(struct gp_viewer *viewer) {
    struct gp_terminal *terminal = viewer->display.terminal;
    struct gp_listing model = gp_terminal_begin(terminal, &viewer->display.listing);
    int footer_line = model.height - 1;
    gp_sheet sheet = {0};
    add_top(&sheet, viewer, &model);
    for (size_t i = 0; i < sheet.count; i++) {
        gp_terminal_put(terminal, (int)i, sheet.items[i], false);
    }
    if (viewer->moment.trace && !viewer->shows_help) {
        model.height = GP_MAX(footer_line - (int)sheet.count, 1);
        model.limit = model.limit ? model.limit : MOST_ROWS;
        gp_viewer_prepare(viewer, &model);
        paint_body(viewer, (int)sheet.count, model.height);
    }
    char *footer = footer_of(viewer);
    gp_terminal_put(terminal, footer_line, footer, false);
    gp_terminal_end(terminal);
    free(footer);
    gp_sheet_clear(&sheet);
}
