// Lines of text in memory, as a page prints them: safe for a terminal, and styled by the few escape
// codes that gp_page_span uses. A frame is made of sheets, whether it is printed or painted.
#ifndef GPUPERF_REPORT_SCREENS_SHEET_H
#define GPUPERF_REPORT_SCREENS_SHEET_H

#include "table/page.h"

// For lines that only a terminal gets.
#define GP_INVERTED "\033[7m"
#define GP_DIMMED "\033[2m"
#define GP_UNSTYLED "\033[0m"

// All zeros is empty. A line has no newline.
typedef GP_ARRAY(char *) gp_sheet;

// Gathers what is printed to its listing. It must stay where it is until it is closed.
struct gp_draft {
    struct gp_listing listing;
    char *text;
    size_t size;
};

// `model` gives the width and the styles.
void gp_draft_open(struct gp_draft *draft, const struct gp_listing *model);
// Adds its lines to the sheet.
void gp_draft_close(struct gp_draft *draft, gp_sheet *sheet);

// Adds text that may hold any byte, wrapped at words.
void gp_sheet_add(gp_sheet *sheet, const struct gp_listing *model, enum gp_style style,
                  const char *text);
void gp_sheet_add_gap(gp_sheet *sheet);
void gp_sheet_clear(gp_sheet *sheet);

// A safe copy of a name that is at most `width` wide. The caller frees it.
char *gp_fitted_name(const char *name, int width, bool is_function);

#endif
