// What `info` and the overview say of dumps and rotated files.
#ifndef GPUPERF_REPORT_SUMMARY_PARTS_H
#define GPUPERF_REPORT_SUMMARY_PARTS_H

#include "table/page.h"

void gp_print_parts(struct gp_page *page, const struct gp_trace *trace);
// Why each dump was made, and when. Only in text.
void gp_print_dump_reasons(struct gp_page *page, const struct gp_trace *trace);

#endif
