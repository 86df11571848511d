// Prints how a running recording stands.
#include "gpuperf/report.h"
#include "table/page.h"

void gp_print_status(const struct gp_recording_status *status, size_t process_count,
                     const struct gp_listing *listing) {
    static const struct gp_table_column facts[] = {
        {"pid", "recorder", .type = GP_CELL_NUMBER},
        {"state", "state", .type = GP_CELL_TEXT},
        {"elapsed_ns", "running for", .type = GP_CELL_DURATION},
        {"events", "events", .type = GP_CELL_COUNT},
        {"bytes", "size", .type = GP_CELL_BYTES},
        {"lost", "lost", .type = GP_CELL_COUNT},
    };
    static const struct gp_table_column columns[] = {
        {"pid", "pid", .type = GP_CELL_NUMBER},
        {"windows", "windows", .type = GP_CELL_COUNT},
        {"state", "state", .type = GP_CELL_TEXT},
    };
    struct gp_page page;
    gp_page_open(&page, listing, true);
    struct gp_table table =
        gp_table_begin(&page, NULL, "Recording", facts, GP_COUNT_OF(facts), GP_FACTS);
    gp_cell_number(&table, status->pid);
    gp_cell_text(&table, status->state);
    gp_cell_number(&table, status->elapsed_ns);
    gp_cell_number(&table, status->events);
    gp_cell_number(&table, status->bytes);
    gp_cell_number(&table, status->lost);
    gp_table_end(&table);
    table = gp_table_begin(&page, "processes", "Processes", columns, GP_COUNT_OF(columns), GP_ROWS);
    for (size_t i = 0; i < process_count; i++) {
        gp_cell_number(&table, status->processes[i].pid);
        gp_cell_number(&table, status->processes[i].windows);
        gp_cell_text(&table, status->processes[i].state);
    }
    gp_table_end(&table);
    gp_page_close(&page);
}
