// Turns what a page prints into lines.
#include "sheet.h"

#include "gpuperf/text.h"
#include "table/shorten.h"

#define SHORTEST_NAME 8

void gp_draft_open(struct gp_draft *draft, const struct gp_listing *model) {
    *draft = (struct gp_draft){.listing = *model};
    draft->listing.stream = open_memstream(&draft->text, &draft->size);
    if (!draft->listing.stream) {
        abort(); // Out of memory.
    }
}

void gp_draft_close(struct gp_draft *draft, gp_sheet *sheet) {
    fclose(draft->listing.stream);
    for (char *rest = draft->text; rest && *rest;) {
        char *line = gp_format("%s", strsep(&rest, "\n"));
        GP_PUSH(*sheet, line);
    }
    free(draft->text);
}

void gp_sheet_add(gp_sheet *sheet, const struct gp_listing *model, enum gp_style style,
                  const char *text) {
    struct gp_draft draft;
    struct gp_page page;
    gp_draft_open(&draft, model);
    gp_page_open(&page, &draft.listing, false);
    gp_page_paragraph(&page, style, "%s", text);
    gp_page_close(&page);
    gp_draft_close(&draft, sheet);
}

void gp_sheet_add_gap(gp_sheet *sheet) {
    if (sheet->count) {
        GP_PUSH(*sheet, gp_format("%s", ""));
    }
}

void gp_sheet_clear(gp_sheet *sheet) {
    for (size_t i = 0; i < sheet->count; i++) {
        free(sheet->items[i]);
    }
    free(sheet->items);
    *sheet = (gp_sheet){0};
}

char *gp_fitted_name(const char *name, int width, bool is_function) {
    char *fitted = gp_printable(name);
    gp_shorten(&fitted, 1, 1, GP_MAX(width, SHORTEST_NAME), is_function);
    return fitted;
}
