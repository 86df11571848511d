// What stands above every screen: the command, each GPU's figures and graph, and any warning.
#ifndef GPUPERF_REPORT_SCREENS_HEADER_H
#define GPUPERF_REPORT_SCREENS_HEADER_H

#include "history.h"
#include "sheet.h"

// `state` is a word such as "paused", or NULL. The graphs and their axis take at most
// `graph_lines`, which is 2 or more; with 0, each graph is one line.
void gp_add_header(gp_sheet *sheet, const struct gp_listing *model, const struct gp_moment *moment,
                   const struct gp_busy_history *history, const char *state, int graph_lines);

// Its parts.
void gp_print_gpus(struct gp_page *page, const struct gp_moment *moment,
                   const struct gp_busy_history *history);
void gp_print_graphs(struct gp_page *page, const struct gp_moment *moment,
                     const struct gp_busy_history *history, int most_lines);

#endif
