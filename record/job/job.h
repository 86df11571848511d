// What a recording does for a job with many ranks, beyond naming its file.
#ifndef GPUPERF_RECORD_JOB_H
#define GPUPERF_RECORD_JOB_H

#include "../journal.h"

// Notes the options in the trace.
void gp_job_describe(struct gp_journal *journal, const struct gp_job_options *options);
// For each process that a collector runs in. `world_size` is -1 if it is not known.
void gp_job_greet(struct gp_journal *journal, int64_t process, int32_t world_size);
// Whether the options make a run with no CUDA no surprise, or gp_job_finish has more to say.
bool gp_job_explains_no_cuda(const struct gp_journal *journal,
                             const struct gp_job_options *options);
// Says so if ranks that were wanted were not reached.
void gp_job_finish(struct gp_journal *journal, const struct gp_record_options *options);

#endif
