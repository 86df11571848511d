// Picks the rows with the least, the median and the greatest of a figure.
#include "extremes.h"

#include "gpuperf/sort.h"

#define MOST_ROWS 16
#define ROWS_KEPT 3

size_t gp_keep_extremes(const struct gp_page *page, int64_t *figures, size_t count) {
    struct gp_sort_item *rows = gp_allocate(2 * count, sizeof *rows);
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        rows[known] = (struct gp_sort_item){figures[i], i};
        known += figures[i] != GP_NULL;
    }
    bool hides = gp_page_is_text(page) && known > GP_MAX(MOST_ROWS, (size_t)page->listing.limit);
    gp_sort_by_key(rows, rows + count, known);
    for (size_t i = 1; hides && i + 1 < known; i++) {
        figures[rows[i].position] = i == (known - 1) / 2 ? rows[i].key : GP_NULL;
    }
    free(rows);
    return hides ? known - ROWS_KEPT : 0;
}

void gp_note_extremes(struct gp_page *page, size_t hidden, const char *figure) {
    if (hidden) {
        gp_page_paragraph(
            page, GP_FAINT,
            "The GPUs with the least, the median and the most %s; --limit %zu shows all.", figure,
            hidden + ROWS_KEPT);
    }
}
