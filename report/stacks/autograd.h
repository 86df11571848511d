// PyTorch runs a backward pass on threads of its own, whose stacks hold none of the user's code.
#ifndef GPUPERF_STACKS_AUTOGRAD_H
#define GPUPERF_STACKS_AUTOGRAD_H

#include "scan/origins.h"

// Gives such places the stack of the backward() or grad() that was waiting for them, if just one
// is known to have been, and marks them in `is_backward`.
void gp_places_move_to_backward_call(struct gp_places *places, struct gp_view *view,
                                     bool *is_backward);

#endif
