// Turns one process's --mem-access messages into rows, and says what that mode cannot see.
#ifndef GPUPERF_RECORD_ACCESSES_H
#define GPUPERF_RECORD_ACCESSES_H

#include "../decoder.h"

// Writes the launches that never ended, and frees what the decoder holds for this mode.
void gp_finish_accesses(struct gp_decoder *decoder);

// Gathers, from the disassembly, the sorts of memory instruction that are not patched.
struct gp_unseen;
struct gp_unseen *gp_unseen_create(void);
gp_disassembly_listener gp_unseen_listen;
// Gives a notice for each sort that was met, and frees it.
void gp_unseen_finish(struct gp_unseen *unseen, struct gp_journal *journal);

#endif
