// Ties the work of PyTorch's backward pass to the forward operators that caused it.
#ifndef GPUPERF_STACKS_BACKWARD_H
#define GPUPERF_STACKS_BACKWARD_H

#include "scan/origins.h"

// Moves each row whose place is within a backward operator to the start of the forward operator
// with the same sequence number, and sets its `is_backward`. Other rows stay where they are.
void gp_places_move_to_forward(struct gp_places *places, struct gp_view *view, bool *is_backward);

#endif
