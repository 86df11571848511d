// What each key does. The table also makes the help screen.
#include "summary/sections.h"
#include "terminal.h"
#include "viewer.h"

#define FAR (1 << 24)

static void forget_row(struct gp_place *place) {
    free(place->followed);
    place->followed = NULL;
}

static void start_at_top(struct gp_viewer *viewer) {
    struct gp_place *place = gp_viewer_place(viewer);
    forget_row(place);
    place->cursor = place->top_line = 0;
    viewer->is_laid_out = false;
}

static void show_screen(struct gp_viewer *viewer, int position) {
    if ((size_t)position < gp_screen_count) {
        gp_viewer_place(viewer)->screen = &gp_screens[position];
        *gp_viewer_place(viewer)->search = '\0';
        viewer->is_read = false;
        start_at_top(viewer);
    }
}

static void turn_screen(struct gp_viewer *viewer, int step) {
    int count = (int)gp_screen_count;
    show_screen(viewer,
                ((int)(gp_viewer_place(viewer)->screen - gp_screens) + count + step) % count);
}

static size_t moved(size_t from, int step, size_t count) {
    return (size_t)GP_MAX(GP_MIN((int64_t)from + step, (int64_t)count - 1), 0);
}

static void move_cursor(struct gp_viewer *viewer, int step) {
    struct gp_place *place = gp_viewer_place(viewer);
    const struct gp_body *body = &viewer->body;
    forget_row(place);
    if (!body->rows.count) {
        place->top_line = moved(place->top_line, step, body->sheet.count);
        return;
    }
    place->cursor = moved(place->cursor, step, body->rows.count);
    const struct gp_body_row *row = &body->rows.items[place->cursor];
    if (body->reports[row->list].spec.plan.key_count == 1) {
        place->followed = gp_body_name(body, row);
        place->followed_list = row->list;
    }
}

static void turn_page(struct gp_viewer *viewer, int step) {
    move_cursor(viewer, step * GP_MAX(viewer->model.height - 2, 1));
}

// A row with no name, such as "(no range)", stands for all that lacks the key.
static void open_row(struct gp_viewer *viewer, int unused) {
    (void)unused;
    move_cursor(viewer, 0);
    const struct gp_place *place = gp_viewer_place(viewer);
    const struct gp_body *body = &viewer->body;
    const struct gp_body_row *row = body->rows.count ? &body->rows.items[place->cursor] : NULL;
    const char *next = row ? place->screen->lists[row->list].next : NULL;
    if (!next || body->reports[row->list].spec.plan.key_count > 1) {
        gp_viewer_complain(viewer, "Nothing lies below this.");
        return;
    }
    struct gp_filter filter = {.key = body->reports[row->list].spec.plan.keys[0],
                               .glob = place->followed ? place->followed : "*",
                               .is_negated = !place->followed,
                               .is_exact = place->followed};
    gp_path_enter(&viewer->path, gp_find_screen(next), &filter);
    viewer->is_read = false;
}

static void go_back(struct gp_viewer *viewer, int unused) {
    (void)unused;
    if (*gp_viewer_place(viewer)->search) {
        *gp_viewer_place(viewer)->search = '\0';
        viewer->is_laid_out = false;
    } else if (viewer->path.count > 1) {
        gp_path_leave(&viewer->path);
        viewer->is_read = false;
    }
}

// Through the figures of the cursor's list, and then the name.
static void turn_order(struct gp_viewer *viewer, int step) {
    struct gp_place *place = gp_viewer_place(viewer);
    const struct gp_body *body = &viewer->body;
    if (!body->rows.count) {
        return;
    }
    const struct gp_report_spec *spec = &body->reports[body->rows.items[place->cursor].list].spec;
    int count = (int)spec->field_count;
    int position = 0;
    while (position < count && spec->fields[position] != spec->order) {
        position++;
    }
    position = (position + count + 1 + step) % (count + 1);
    place->is_by_name = position == count;
    place->order = place->is_by_name ? NULL : spec->fields[position];
    place->is_reversed = false;
    start_at_top(viewer);
}

static void reverse_order(struct gp_viewer *viewer, int unused) {
    (void)unused;
    gp_viewer_place(viewer)->is_reversed ^= true;
    start_at_top(viewer);
}

static void toggle(struct gp_viewer *viewer, int offset) {
    *(bool *)((char *)viewer + offset) ^= true;
}

static void pause_feed(struct gp_viewer *viewer, int unused) {
    (void)unused;
    viewer->is_paused = viewer->moment.is_live && !viewer->is_paused;
}

#define FLAG(name) (int)offsetof(struct gp_viewer, name), toggle

// clang-format off
static const struct control {
    int keys[3];
    int parameter;
    void (*act)(struct gp_viewer *viewer, int parameter);
    const char *names; // NULL if the row before speaks for it.
    const char *meaning;
} controls[] = {
    {{'\t', GP_KEY_RIGHT, 'l'}, 1, turn_screen, "Tab, Left, Right", "The next or previous screen; a digit picks one"},
    {{GP_KEY_BACK_TAB, GP_KEY_LEFT, 'h'}, -1, turn_screen, NULL, NULL},
    {{GP_KEY_DOWN, 'j'}, 1, move_cursor, "Up, Down, k, j", "Move"},
    {{GP_KEY_UP, 'k'}, -1, move_cursor, NULL, NULL},
    {{GP_KEY_PAGE_DOWN}, 1, turn_page, "PgUp, PgDn", "Move by a page"},
    {{GP_KEY_PAGE_UP}, -1, turn_page, NULL, NULL},
    {{GP_KEY_END, 'G'}, FAR, move_cursor, "Home, End, g, G", "Move to the first or last row"},
    {{GP_KEY_HOME, 'g'}, -FAR, move_cursor, NULL, NULL},
    {{GP_KEY_ENTER}, 0, open_row, "Enter", "Open the row: its callers, or its threads or work"},
    {{GP_KEY_ESCAPE, GP_KEY_ERASE}, 0, go_back, "Esc, Backspace", "Drop the search, or go back"},
    {{'s', '>'}, 1, turn_order, "s, S", "Sort by the next or previous column"},
    {{'S', '<'}, -1, turn_order, NULL, NULL},
    {{'r'}, 0, reverse_order, "r", "Reverse the order"},
    {{'/'}, FLAG(is_typing), "/", "Search the rows' names; or give KEY=GLOB, as for --filter"},
    {{'p', ' '}, 0, pause_feed, "p, Space", "Pause or resume the view; the recording goes on"},
    {{'?'}, FLAG(shows_help), "?", "This help"},
    {{'q'}, FLAG(has_quit), "q", "Quit"},
};
// clang-format on

// What is not a filter stays a search, since a name may hold an equals sign.
static void apply_filter(struct gp_viewer *viewer) {
    struct gp_place *place = gp_viewer_place(viewer);
    struct gp_selection_request request = {.filters = (const char *[]){place->search},
                                           .filter_count = 1};
    struct gp_error error;
    struct gp_selection *parsed = gp_selection_create(viewer->moment.trace, &request, &error);
    if (parsed) {
        gp_path_enter(&viewer->path, place->screen, &parsed->filters.items[0]);
        *viewer->path.items[viewer->path.count - 2].search = '\0';
        viewer->is_read = false;
    } else if (!viewer->body.rows.count) {
        gp_viewer_complain(viewer, error.message);
    }
    gp_selection_free(parsed);
}

static void type(struct gp_viewer *viewer, int key) {
    char *search = gp_viewer_place(viewer)->search;
    size_t length = strlen(search);
    if (key == GP_KEY_ERASE) {
        while (length && (search[--length] & 0xc0) == 0x80) {
        }
    } else if (key >= ' ' && key <= UINT8_MAX && length < GP_LONGEST_SEARCH) {
        search[length++] = (char)key;
    }
    search[key == GP_KEY_ESCAPE ? 0 : length] = '\0';
    viewer->is_typing = key != GP_KEY_ENTER && key != GP_KEY_ESCAPE;
    start_at_top(viewer);
    if (key == GP_KEY_ENTER && strchr(search, '=') && viewer->moment.trace) {
        apply_filter(viewer);
    }
    if (!viewer->is_typing && gp_viewer_place(viewer)->screen->print) {
        *gp_viewer_place(viewer)->search = '\0'; // It has no rows to search.
    }
}

void gp_viewer_press(struct gp_viewer *viewer, int key) {
    if (key == GP_KEY_RESIZE) {
        return;
    }
    gp_viewer_complain(viewer, NULL);
    if (viewer->shows_help) {
        viewer->shows_help = false;
    } else if (viewer->is_typing) {
        type(viewer, key);
    } else if (key >= '0' && key <= '9') {
        show_screen(viewer, (key - '0' + 9) % 10);
    } else {
        for (const struct control *control = controls; control < controls + GP_COUNT_OF(controls);
             control++) {
            if (key == control->keys[0] || key == control->keys[1] || key == control->keys[2]) {
                control->act(viewer, control->parameter);
            }
        }
    }
}

void gp_add_help(gp_sheet *sheet, const struct gp_listing *model) {
    static const struct gp_table_column columns[] = {
        {"keys", "key", .type = GP_CELL_TEXT},
        {"meaning", "what it does", .type = GP_CELL_PROSE},
    };
    struct gp_draft draft;
    struct gp_page page;
    gp_draft_open(&draft, model);
    gp_page_open(&page, &draft.listing, false);
    struct gp_table table = GP_BEGIN_TABLE(&page, "keys", NULL, columns, GP_ROWS);
    for (size_t i = 0; i < GP_COUNT_OF(controls); i++) {
        if (controls[i].names) {
            gp_cell_text(&table, controls[i].names);
            gp_cell_text(&table, controls[i].meaning);
        }
    }
    gp_table_end(&table);
    gp_page_gap(&page);
    gp_page_paragraph(&page, GP_PLAIN,
                      "Busy is the union of this recording's GPU work. In its graph, _ is idle and "
                      "%s is unknown. The figures after it are NVML's, and of the whole GPU.",
                      model->has_unicode ? "·" : "?");
    gp_page_close(&page);
    gp_draft_close(&draft, sheet);
}
