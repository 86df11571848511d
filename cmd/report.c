// gpuperf report: the overview, or rows grouped by keys.
#include "gpuperf/report.h"
#include "reading.h"

struct settings {
    struct input_settings input;
    struct listing_settings listing;
    struct gp_report_request request;
};

static const struct option_spec options[] = {
    {"sort", 's', "KEY[,KEY...]", parse_text, offsetof(struct gp_report_request, sort),
     "Group by these keys"},
    {"fields", 0, "FIELD[,...]", parse_text, offsetof(struct gp_report_request, fields),
     "Show these figures"},
    {"order", 0, "FIELD[:asc|:desc]", parse_text, offsetof(struct gp_report_request, order),
     "Rank by this figure or key. The default is total, greatest first"},
    {0},
};

static void print_lists(FILE *stream) {
    fputs("\nKeys:\n", stream);
    gp_list_keys(stream, print_help_row);
    fputs("\nFields:\n", stream);
    gp_list_fields(stream, print_help_row);
}

static int run(void *untyped, char **operands) {
    struct settings *settings = untyped;
    struct gp_report_request *request = &settings->request;
    if (!request->sort && (request->fields || request->order)) {
        request->sort = "kernel";
    }
    struct gp_error error;
    struct reading reading;
    if ((request->sort && !gp_report_check(request, &error)) ||
        !open_reading(&reading, &settings->input, operands, &error)) {
        return print_error(&error);
    }
    struct gp_listing listing =
        gp_listing_for(stdout, settings->listing.format, settings->listing.limit);
    bool ok = true;
    if (request->sort) {
        ok = gp_print_report(reading.selection, request, &listing, &error);
    } else {
        gp_print_overview(reading.selection, &listing);
    }
    close_reading(&reading);
    return ok ? STATUS_OK : print_error(&error);
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the time went",
    .operands = "[PATH]...",
    .description = "With no options, a one-screen overview. With --sort, rows grouped by any keys "
                   "and ranked. GPU work is joined to the call that launched it, and to the range "
                   "that was open on that thread.",
    .examples = "  gpuperf report\n"
                "  gpuperf report --sort kernel --limit 10\n"
                "  gpuperf report --sort range,kernel --time 2s,3s\n"
                "  gpuperf report --sort shape --filter 'kernel=*gemm*' --format csv\n",
    .groups = {{options, offsetof(struct settings, request)},
               {input_options, offsetof(struct settings, input)},
               {listing_options, offsetof(struct settings, listing)}},
    .print_more_help = print_lists,
    .settings_size = sizeof(struct settings),
    .run = run,
};
