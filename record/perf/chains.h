// Turns sampled call chains into the trace's frames and stacks. A row waits here until its chain's
// addresses have been looked up.
#ifndef GPUPERF_RECORD_PERF_CHAINS_H
#define GPUPERF_RECORD_PERF_CHAINS_H

#include "../journal.h"
#include "unwind.h"

struct gp_chains;
struct gp_chain;

struct gp_chains *gp_chains_create(struct gp_journal *journal);
// Waits for the lookups, and writes the remaining rows.
void gp_chains_free(struct gp_chains *chains);

// With `python`, the chain is its frames and the native ones that the innermost of them called.
// The caller frees the result.
struct gp_chain *gp_chains_make(struct gp_chains *chains, const struct gp_native_stack *native,
                                const struct gp_python_stack *python, bool is_in_kernel);
// Takes over the chain, which may be NULL.
void gp_chains_write(struct gp_chains *chains, int64_t process, enum gp_kind kind, const void *row,
                     struct gp_chain *chain, int stack_field);
// Writes the rows that need wait no longer.
void gp_chains_flush(struct gp_chains *chains);

#endif
