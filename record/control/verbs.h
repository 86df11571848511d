// The verbs `start`, `stop` and `status`.
#ifndef GPUPERF_RECORD_CONTROL_VERBS_H
#define GPUPERF_RECORD_CONTROL_VERBS_H

#include "schedule.h"
#include "server.h"

void gp_offer_window_verbs(struct gp_control *control, struct gp_schedule *schedule);

#endif
