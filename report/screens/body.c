// Makes each of a screen's lists with the engine behind `report --sort`, and lays them out.
#include "body.h"

#include "gpuperf/text.h"
#include "gpuperf/views.h"

#define LINES_AROUND_A_LIST 3

static void specify(struct gp_report_spec *spec, const struct gp_list *list,
                    const struct gp_selection *selection) {
    bool lacks_stacks = list->keys_without_stacks && gp_missing_stacks_advice(selection->trace);
    struct gp_report_request request = {lacks_stacks ? list->keys_without_stacks : list->keys,
                                        list->fields, NULL};
    if (!gp_specify_table(spec, &request, selection, &(struct gp_error){0})) {
        abort(); // The table of screens names a key or a field that does not exist.
    }
    spec->plan.kinds = list->kinds ? list->kinds : spec->plan.kinds;
    spec->plan.measures &= list->kinds ? ~(unsigned)GP_MEASURE_RANGES : ~0U;
    spec->plan.events = list->kinds ? NULL : spec->plan.events;
    spec->has_chosen_fields = false; // So that a narrow screen drops columns.
}

void gp_body_read(struct gp_body *body, const gp_path *path, const struct gp_selection *whole) {
    gp_body_free(body);
    body->selection = gp_path_narrow(path, whole);
    const struct gp_list *lists = path->items[path->count - 1].screen->lists;
    for (size_t i = 0; i < GP_MOST_LISTS && lists[i].keys; i++) {
        struct gp_report_spec spec;
        specify(&spec, &lists[i], &body->selection);
        body->reports[body->list_count++] = gp_make_report(&body->selection, &spec);
    }
}

static char *name_of(const struct gp_report *report, size_t group, size_t key) {
    int64_t value = gp_group_values(&report->groups, group)[key];
    return value == GP_NULL ? NULL : report->spec.plan.keys[key]->label(report->trace, value).text;
}

char *gp_body_name(const struct gp_body *body, const struct gp_body_row *row) {
    return name_of(&body->reports[row->list], row->group, 0);
}

// A list that lacks the place's figure is ranked by its total.
static void rank(struct gp_report *report, const struct gp_place *place) {
    struct gp_report_spec *spec = &report->spec;
    spec->order = gp_find_metric(gp_metrics, "total", &(struct gp_suggestion){.typed = ""});
    for (size_t i = 0; i < spec->field_count; i++) {
        spec->order = spec->fields[i] == place->order ? place->order : spec->order;
    }
    memset(spec->is_asked_for, 0, sizeof spec->is_asked_for);
    spec->is_asked_for[gp_metric_number(spec->order)] = true;
    spec->order = place->is_by_name ? NULL : spec->order;
    spec->order_key = 0;
    spec->is_ascending = place->is_by_name != place->is_reversed;
    gp_rank_report(report);
}

// Moves the groups that match to the front of the ranking, and returns how many there are.
static size_t search(struct gp_report *report, const char *wanted) {
    size_t found = 0;
    for (size_t i = 0; i < report->groups.count; i++) {
        bool is_match = !*wanted;
        for (size_t key = 0; !is_match && key < report->spec.plan.key_count; key++) {
            char *name = name_of(report, report->ranking[i], key);
            is_match = name && strcasestr(name, wanted);
            free(name);
        }
        if (is_match) {
            report->ranking[found++] = report->ranking[i];
        }
    }
    return found;
}

// Deals out the lines in rounds, in which the first list gets two.
static void share_lines(const size_t *found, size_t *shown, size_t lists, int lines) {
    lines++; // The first list has no gap above it.
    for (size_t i = 0; i < lists; i++) {
        shown[i] = found[i] > 0;
        lines -= found[i] ? LINES_AROUND_A_LIST + 1 : 0;
    }
    for (int before = 0; lines > 0 && lines != before;) {
        before = lines;
        for (size_t turn = 0; turn <= lists && lines > 0; turn++) {
            size_t i = turn ? turn - 1 : 0;
            if (shown[i] < found[i]) {
                shown[i]++;
                lines--;
            }
        }
    }
}

static char *title_of(const struct gp_report *report, size_t shown) {
    const struct gp_report_spec *spec = &report->spec;
    if (!spec->plan.kinds) {
        return gp_format("Counts of -e");
    }
    char *things = gp_counted_things(report);
    char *part = shown < report->groups.count
                     ? gp_format("%zu of %zu rows, ", shown, report->groups.count)
                     : gp_format("%s", "");
    char *title = gp_format("%s %s, %s of %s time; %sby %s%s", gp_show_count(report->calls).text,
                            things, gp_show_duration(report->total_ns).text,
                            spec->plan.kinds & GP_GPU_KINDS ? "GPU" : "CPU", part,
                            spec->order ? spec->order->column.heading : "name",
                            spec->is_ascending == !spec->order ? "" : ", reversed");
    free(part);
    free(things);
    return title;
}

static void add_list(struct gp_body *body, size_t list, size_t shown,
                     const struct gp_listing *model) {
    const struct gp_report *report = &body->reports[list];
    char *title = title_of(report, shown);
    struct gp_draft draft;
    struct gp_page page;
    gp_sheet_add_gap(&body->sheet);
    gp_draft_open(&draft, model);
    gp_page_open(&page, &draft.listing, false);
    gp_print_rows(&page, report, "rows", title, shown);
    gp_page_close(&page);
    gp_draft_close(&draft, &body->sheet);
    size_t first_line = body->sheet.count - shown;
    for (size_t i = 0; i < shown; i++) {
        GP_PUSH(body->rows,
                (struct gp_body_row){first_line + i, first_line - 1, list, report->ranking[i]});
    }
    free(title);
}

static void add_lists(struct gp_body *body, const struct gp_place *place,
                      const struct gp_listing *model) {
    size_t found[GP_MOST_LISTS] = {0};
    size_t shown[GP_MOST_LISTS] = {0};
    for (size_t i = 0; i < body->list_count; i++) {
        rank(&body->reports[i], place);
        shown[i] = found[i] = search(&body->reports[i], place->search);
    }
    if (place->screen->is_digest && model->height) {
        share_lines(found, shown, body->list_count, model->height);
    }
    for (size_t i = 0; i < body->list_count; i++) {
        if (shown[i]) {
            add_list(body, i, GP_MIN(shown[i], (size_t)model->limit), model);
        }
    }
    if (!body->rows.count) {
        gp_sheet_add(&body->sheet, model, GP_PLAIN,
                     *place->search ? "No row matches." : "There is nothing of this kind here.");
    }
}

void gp_body_lay_out(struct gp_body *body, const struct gp_place *place,
                     const struct gp_listing *model) {
    gp_sheet_clear(&body->sheet);
    body->rows.count = 0;
    bool lacks_stacks =
        place->screen->needs_stacks && gp_missing_stacks_advice(body->selection.trace);
    if (lacks_stacks) {
        gp_sheet_add(&body->sheet, model, GP_PLAIN,
                     "Source lines need call stacks, which -g records.");
    }
    if (!place->screen->print) {
        add_lists(body, place, model);
    } else if (!lacks_stacks) {
        struct gp_draft draft;
        gp_draft_open(&draft, model);
        draft.listing.limit = 0;
        place->screen->print(&body->selection, &draft.listing);
        gp_draft_close(&draft, &body->sheet);
    }
}

void gp_body_free(struct gp_body *body) {
    for (size_t i = 0; i < body->list_count; i++) {
        gp_report_free(&body->reports[i]);
    }
    gp_sheet_clear(&body->sheet);
    free(body->selection.filters.items);
    free(body->rows.items);
    *body = (struct gp_body){0};
}
