// The terminal, through ncurses: lines go out, and keys come in. One thread at a time may use it.
#ifndef GPUPERF_REPORT_SCREENS_TERMINAL_H
#define GPUPERF_REPORT_SCREENS_TERMINAL_H

#include "gpuperf/screens.h"

// Any other key is a byte, and not 0.
enum {
    GP_KEY_NONE = 0,
    GP_KEY_ENTER = '\n',
    GP_KEY_ESCAPE = 27,
    GP_KEY_ERASE = 127,
    GP_KEY_UP = 256,
    GP_KEY_DOWN,
    GP_KEY_LEFT,
    GP_KEY_RIGHT,
    GP_KEY_PAGE_UP,
    GP_KEY_PAGE_DOWN,
    GP_KEY_HOME,
    GP_KEY_END,
    GP_KEY_BACK_TAB,
    GP_KEY_RESIZE,
    GP_KEY_HANG_UP, // The terminal has gone, or a signal has asked for an end.
};

// Starts an empty frame, and returns the listing with the terminal's size and styles.
struct gp_listing gp_terminal_begin(struct gp_terminal *terminal, const struct gp_listing *listing);
// Replaces a line with one of a sheet, which is cut at the edge.
void gp_terminal_put(struct gp_terminal *terminal, int line, const char *text, bool is_chosen);
void gp_terminal_end(struct gp_terminal *terminal);

// Gives GP_KEY_NONE at the deadline, or once `wake_fd` is readable. That may be -1.
int gp_terminal_key(struct gp_terminal *terminal, int64_t deadline_ns, int wake_fd);

#endif
