// The options for jobs with many ranks.
#include "gpuperf/job.h"
#include "recording.h"

#define MEMBER(name) offsetof(struct gp_record_options, job.name)

static bool parse_ranks(const struct option_spec *option, const char *value, void *member,
                        struct gp_error *error) {
    return gp_is_rank_list(value)
               ? parse_text(option, value, member, error)
               : gp_fail_usage(error, "--ranks needs a list such as 0-3,8, not '%s'", value);
}

const struct option_spec job_options[] = {
    {"ranks", 0, "LIST", parse_ranks, MEMBER(ranks),
     "Under mpirun, srun or torchrun, trace only these ranks, as in 0-3,8"},
    {"mpi", 0, NULL, parse_flag, MEMBER(mpi), "Record MPI's calls, waits and collectives"},
    {0},
};
