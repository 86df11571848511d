// Finds rows by their keys, and ranks them.
#include "tally.h"

#include "scan/arithmetic.h"

struct gp_sums *gp_sums_at(struct gp_sums_table *table, struct gp_whose whose) {
    size_t position = gp_intern(&table->positions, &whose, sizeof whose);
    if (position == table->rows.count) {
        GP_PUSH(table->rows, (struct gp_sums){.of = whose, .mark = GP_NULL});
    }
    return &table->rows.items[position];
}

struct gp_sums gp_sums_of(const struct gp_sums_table *table, struct gp_whose whose) {
    int64_t position = gp_interner_find(&table->positions, &whose, sizeof whose);
    return position < 0 ? (struct gp_sums){.of = whose, .mark = GP_NULL}
                        : table->rows.items[position];
}

void gp_sums_add(struct gp_sums *sums, int which, int64_t amount) {
    sums->sum[which] = gp_add_capped(sums->sum[which], GP_MAX(amount, 0));
}

void gp_sums_free(struct gp_sums_table *table) {
    free(table->rows.items);
    gp_interner_free(&table->positions);
    *table = (struct gp_sums_table){0};
}

static int compare_rows(const void *left, const void *right, void *any_which) {
    const struct gp_sums *a = left;
    const struct gp_sums *b = right;
    int which = *(int *)any_which;
    return a->sum[which] != b->sum[which] ? GP_COMPARE(b->sum[which], a->sum[which])
                                          : memcmp(&a->of, &b->of, sizeof a->of);
}

struct gp_sums *gp_sums_ranked(const struct gp_sums_table *table, int which) {
    struct gp_sums *rows = gp_allocate(table->rows.count + 1, sizeof *rows);
    for (size_t i = 0; i < table->rows.count; i++) {
        rows[i] = table->rows.items[i];
    }
    qsort_r(rows, table->rows.count, sizeof *rows, compare_rows, &which);
    return rows;
}
