// Call chains as people read them. Stacks that read alike are one chain.
#ifndef GPUPERF_REPORT_NUMA_CHAINS_H
#define GPUPERF_REPORT_NUMA_CHAINS_H

#include "gpuperf/map.h"
#include "gpuperf/trace.h"

// All zeros is empty.
struct gp_chain_texts {
    struct gp_interner texts;
    GP_ARRAY(int64_t) stacks; // One of each chain.
    struct gp_map by_stack;
};

// The position of the stack's chain. GP_NULL gives GP_NULL.
int64_t gp_chain_of(struct gp_chain_texts *chains, const struct gp_trace *trace, int64_t stack);
// The innermost frame in the user's own code, as in frames.h; or GP_NULL.
int64_t gp_chain_site(const struct gp_chain_texts *chains, const struct gp_trace *trace,
                      int64_t chain);
// "memset < fill (solver.c:12) < main (solver.c:40)", which the caller frees; or NULL.
char *gp_chain_text(const struct gp_chain_texts *chains, const struct gp_trace *trace,
                    int64_t chain, bool is_brief);
void gp_chain_texts_free(struct gp_chain_texts *chains);

#endif
