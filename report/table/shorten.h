// Measures text as a terminal shows it, and shortens names so that they still differ. All text here
// is what gp_printable gives.
#ifndef GPUPERF_REPORT_SHORTEN_H
#define GPUPERF_REPORT_SHORTEN_H

#include <stdbool.h>
#include <stddef.h>

int gp_text_width(const char *text);
// How many bytes go on the first line. What follows them is a space or the end.
size_t gp_line_break(const char *text, int width);

// Replaces names[0], names[stride]... with forms at most `width` wide, freeing the old ones. Names
// that differed still differ. NULL is left alone. With `are_functions`, C++ signatures lose their
// return types, namespaces and parameters, unless those are what tells two apart.
void gp_shorten(char **names, size_t count, size_t stride, int width, bool are_functions);

#endif
