// Samples an event over the host's scope, and hands the samples to the recording loop's thread in
// order of time, each with its process, thread and call chain.
#ifndef GPUPERF_RECORD_PERF_SAMPLER_H
#define GPUPERF_RECORD_PERF_SAMPLER_H

#include "../sources.h"
#include "open.h"
#include "records.h"

#define GP_STACK_COPY_BYTES (32 << 10)

struct gp_sampler;
struct gp_python_stack;
struct gp_chain; // A call chain whose addresses may not have been looked up yet.

// Good during the call that it is given to.
struct gp_sample {
    const struct gp_perf_record *record;
    int64_t process;
    int64_t thread;
    const struct gp_python_stack *python; // Or NULL.
};

struct gp_sampling {
    const char *what; // For losses: "CPU samples".
    // One group. The last is sampled: give it a sample_period, and any sample_type beyond IP, TID,
    // TIME, CPU and the call chain.
    const struct gp_perf_event *events;
    size_t event_count;
    // How much of the stack each sample copies, to be unwound with no need for frame pointers. With
    // 0 the kernel follows frame pointers, which costs less.
    uint32_t stack_bytes;
    size_t ring_bytes; // For each CPU, if that much may be locked. 0 leaves it to the sampler.
    bool reads_python; // Chains have Python's frames, as they are a moment after the sample.
    bool sees_waits;   // Needs context_switch: GP_RECORD_WAIT records show where threads block.
    void *context;
    // Either may be NULL. The second gets a thread's other records: its start, switches and end.
    void (*on_sample)(void *context, const struct gp_sample *sample);
    void (*on_other)(void *context, const struct gp_sample *sample);
    void (*on_loss)(void *context); // Records are missing here. May be NULL too.
};

// Not the kernel's: the thread blocked at the time in `period`, and was later seen with this stack,
// in the system call in `name`. It is true if the thread has not been switched in between the two.
#define GP_RECORD_WAIT 0x10000
// The CPU of a switch that stands for a thread found blocked when sampling began.
#define GP_NO_CPU UINT32_MAX

// NULL, with the reason in `refusal`, if the kernel refuses.
struct gp_sampler *gp_sampler_open(struct gp_host *host, const struct gp_sampling *sampling,
                                   struct gp_perf_refusal *refusal);
void gp_sampler_drain(struct gp_sampler *sampler);
void gp_sampler_set_paused(struct gp_sampler *sampler, bool is_paused);
// Hands over the last samples. Rows may still be written after it.
void gp_sampler_stop(struct gp_sampler *sampler);
// Stops it if need be, and writes the rows that wait.
void gp_sampler_close(struct gp_sampler *sampler);

// Whether the kernel's own work goes unsampled, for lack of permission or by request.
bool gp_sampler_is_user_only(const struct gp_sampler *sampler);
// Of the time that the event was enabled, the share for which it had a counter. 1 if unknown.
double gp_sampler_running_share(const struct gp_sampler *sampler);

// The caller frees it, or gives it to gp_sampler_write.
struct gp_chain *gp_sampler_chain(struct gp_sampler *sampler, const struct gp_sample *sample);
// Writes a row of any kind that has a field `stack`, once the chain's frames are known. Takes over
// the chain, which may be NULL.
#define gp_sampler_write(sampler, process, row, chain)               \
    gp_sampler_add(sampler, process, GP_KIND_OF(*(row)), row, chain, \
                   (int)(offsetof(__typeof__(*(row)), stack) / sizeof(int64_t)))
void gp_sampler_add(struct gp_sampler *sampler, int64_t process, enum gp_kind kind, const void *row,
                    struct gp_chain *chain, int stack_field);

#endif
