// A suspect is a finding that the replay has yet to confirm.
#ifndef GPUPERF_EXPLAIN_SUSPECTS_H
#define GPUPERF_EXPLAIN_SUSPECTS_H

#include "explanation.h"

// A replay knows nothing of kernels competing for the GPU, so every saving must also come out of
// time that was really unused.
struct gp_pools {
    int64_t ns[GP_POOL_COUNT];
};

struct gp_pools gp_pools_of(const struct gp_explanation *explanation);
// Takes as much of `wanted_ns` as the rule's pools hold, and returns that.
int64_t gp_draw(struct gp_pools *pools, const struct gp_rule *rule, int64_t wanted_ns);
bool gp_is_worthwhile(const struct gp_rule *rule, int64_t saving_ns, int64_t whole_ns);

// Each rule's places together, and also apart unless one remedy serves them all. The `saving_ns` of
// each is the most that it could save.
gp_finding_list gp_gather_suspects(const struct gp_explanation *explanation);
// An order for suspects that are otherwise level.
int gp_compare_suspects(const struct gp_finding *a, const struct gp_finding *b);

// Makes the explanation's findings of those that save enough, and frees the rest.
void gp_weigh_suspects(struct gp_explanation *explanation, gp_finding_list suspects);

#endif
