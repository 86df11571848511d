// Says what a running recording has seen so far.
#include "status.h"

#include "../targets.h"
#include "gpuperf/text.h"

enum gp_outcome gp_serve_status(void *context, struct gp_request *request) {
    const struct gp_targets *targets = context;
    gp_answer(request, "recording for %s, with %zu processes\n",
              gp_show_duration(gp_now_ns() - targets->journal->start_ns).text, targets->live.count);
    return GP_OUTCOME_DONE;
}
