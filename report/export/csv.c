// The CSV export, which is what `script --format csv` prints.
#include "events/script.h"
#include "export/export.h"

#define SPREADSHEET_ROWS (1 << 20)

bool gp_export_csv(struct gp_export *job, struct gp_error *error) {
    (void)error;
    job->written = gp_write_events(job->output, job->events, GP_FORMAT_CSV, 0);
    if (job->written >= SPREADSHEET_ROWS && !gp_export_is_stopped(job)) {
        job->warn("a spreadsheet holds only the first 1,048,576 rows; narrow the export with "
                  "--time or --filter, or use --sqlite or --parquet");
    }
    return true;
}
