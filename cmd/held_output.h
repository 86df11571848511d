// Keeps a program off the terminal while a view has it. What the program prints meanwhile waits in
// a file with no name, where it can never block the program.
#ifndef GPUPERF_CMD_HELD_OUTPUT_H
#define GPUPERF_CMD_HELD_OUTPUT_H

#include "gpuperf/error.h"

// Redirects each standard descriptor that is a terminal. Returns the file, or -1.
int hold_output(struct gp_error *error);
// Copies what the file has and gets to `terminal_fd`, until `end_fd` is readable.
void release_output(int file, int terminal_fd, int end_fd);

#endif
