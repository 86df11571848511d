// What a slice says about its event: the category and the arguments, under torch.profiler's names
// wherever it has one.
#ifndef GPUPERF_EXPORT_DESCRIBE_H
#define GPUPERF_EXPORT_DESCRIBE_H

#include "export/timeline.h"

#define GP_CATEGORY_ANNOTATION "user_annotation"
#define GP_CATEGORY_GPU_ANNOTATION "gpu_user_annotation"

// `pid` is that of the event's process on the timeline.
void gp_describe(const struct gp_trace *trace, const struct gp_event *event, int32_t pid,
                 struct gp_slice *slice);

// Sets only the arguments, to the numbers that the value of a GP_ARGUMENT_LAUNCH stands for.
void gp_describe_launch(const struct gp_trace *trace, int64_t launch, struct gp_slice *slice);

#endif
