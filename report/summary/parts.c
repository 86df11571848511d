// Lists the parts of a recording that a trace is made of.
#include "parts.h"

#include "gpuperf/text.h"
#include "sections.h"

#define MOST_REASONS 3

void gp_print_parts(struct gp_page *page, const struct gp_trace *trace) {
    static const struct gp_table_column columns[] = {
        {"number", "part", .type = GP_CELL_NUMBER}, {"start_ns", "from", .type = GP_CELL_TIME},
        {"end_ns", "to", .type = GP_CELL_TIME},     {"cause", "cause", .type = GP_CELL_TEXT},
        {"moment_ns", "at", .type = GP_CELL_TIME},  {"reason", "reason", .type = GP_CELL_TEXT},
    };
    struct gp_table table = GP_BEGIN_TABLE(page, "parts", "Parts", columns, GP_SPARSE_ROWS);
    for (size_t id = 0; id < gp_trace_count(trace, GP_PART); id++) {
        const struct gp_part_row *part = GP_GET(trace, part, id);
        gp_cell_number(&table, part->number);
        gp_cell_time(&table, trace, part->start);
        gp_cell_time(&table, trace, part->end);
        gp_cell_string(&table, trace, part->cause);
        gp_cell_time(&table, trace, part->moment);
        gp_cell_string(&table, trace, part->reason);
    }
    gp_table_end(&table);
}

void gp_print_dump_reasons(struct gp_page *page, const struct gp_trace *trace) {
    size_t count = 0;
    for (size_t id = 0; id < gp_trace_count(trace, GP_PART); id++) {
        const struct gp_part_row *part = GP_GET(trace, part, id);
        if (part->reason == GP_NULL || part->moment == GP_NULL ||
            gp_trace_start_ns(trace) == GP_NULL || count++ >= MOST_REASONS) {
            continue;
        }
        char *reason = gp_printable(gp_trace_text(trace, part->reason));
        gp_page_paragraph(page, GP_BOLD, "Dumped at %.3f s: %s.",
                          (double)(part->moment - gp_trace_start_ns(trace)) / 1e9, reason);
        free(reason);
    }
    if (count > MOST_REASONS) {
        gp_page_paragraph(page, GP_FAINT, "'gpuperf info' lists %zu more dumps.",
                          count - MOST_REASONS);
    }
}
