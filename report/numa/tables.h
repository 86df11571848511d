// The tables of locality, for `report` and for `top`.
#ifndef GPUPERF_REPORT_NUMA_TABLES_H
#define GPUPERF_REPORT_NUMA_TABLES_H

#include "locality.h"
#include "table/page.h"

// The screen of `top`.
void gp_show_locality(const struct gp_selection *selection, const struct gp_listing *listing);

// For `stat`: adds the report to a page of text, or as the member `numa` to one of JSON. Nothing,
// if locality was not recorded.
void gp_add_locality(struct gp_page *page, const struct gp_selection *selection);

// The rest is for the files that print.

// A table with a row for each of some sums.
struct gp_sums_view {
    const char *member;
    const char *title;
    const struct gp_table_column *columns;
    size_t column_count;
    size_t offset; // Of the sums, within a gp_locality.
    void (*put_row)(struct gp_table *table, const struct gp_locality *locality,
                    const struct gp_sums *sums);
    int rank_by;
    bool is_detail; // `top` leaves it out.
};

#define GP_SUMS_VIEW(member, title, columns, table, ...)                                   \
    {                                                                                      \
        member, title, columns, GP_COUNT_OF(columns), offsetof(struct gp_locality, table), \
            __VA_ARGS__                                                                    \
    }

// Each ends with one that has no member.
extern const struct gp_sums_view gp_placement_views[];
extern const struct gp_sums_view gp_counter_views[];

void gp_print_nodes(struct gp_page *page, const struct gp_locality *locality);
void gp_print_gpu_slots(struct gp_page *page, const struct gp_trace *trace);

// clang-format off
#define GP_HOST_COLUMN {"host", "host", GP_CELL_TEXT, 0, NULL}
#define GP_PROCESS_COLUMN {"process", "process", GP_CELL_LABEL, 0, NULL}
#define GP_CHAIN_COLUMNS {"site", NULL, GP_CELL_TEXT, 0, NULL}, \
                         {"stack", "call chain", GP_CELL_PROSE, 0, NULL}
// clang-format on

// In text, only where there are several.
void gp_cell_host(struct gp_table *table, const struct gp_trace *trace, int64_t host);
void gp_cells_of_chain(struct gp_table *table, const struct gp_locality *locality, int64_t chain);
// `scale` times the quotient; unknown if the divisor is 0.
void gp_cell_ratio(struct gp_table *table, int64_t dividend, int64_t divisor, double scale);

#endif
