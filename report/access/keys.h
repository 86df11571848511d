// The key `access`: the memory instruction that a row is about.
#ifndef GPUPERF_ACCESS_KEYS_H
#define GPUPERF_ACCESS_KEYS_H

#include "scan/labels.h"

#define GP_ACCESS_KINDS (GP_KIND_BIT(GP_ACCESS) | GP_KIND_BIT(GP_WARP_ACCESS))

const int64_t *gp_view_instructions(const struct gp_key *key, struct gp_view *view,
                                    int64_t *scratch);
// "solver.cu:88", or with no line "+0x1a0". Given a frame.
gp_labeller gp_label_instruction;

#endif
