// Samples the kernel's CPU clock, which every machine has, and pairs each thread's switches.
#include "cpu.h"

#include <inttypes.h>
#include <stdio.h>

#include "gpuperf/host.h"
#include "sampler.h"
#include "waits.h"

// A thread that is off the CPU.
struct absence {
    int64_t process;
    struct gp_switch_row row;
    struct gp_chain *chain;
};

struct cpu {
    struct gp_journal *journal;
    struct gp_sampler *sampler;
    int64_t period_ns;
    int64_t blocked; // These two are texts.
    int64_t preempted;
    struct gp_map absences; // Pointers, by tid.
};

static void on_sample(void *context, const struct gp_sample *sample) {
    struct cpu *cpu = context;
    struct gp_sample_row row =
        GP_ROW(sample, .start = sample->record->time_ns, .duration = cpu->period_ns,
               .thread = sample->thread, .cpu = sample->record->cpu);
    gp_sampler_write(cpu->sampler, sample->process, &row, gp_sampler_chain(cpu->sampler, sample));
}

// Frees it. With no end, nothing is written.
static void end_absence(struct cpu *cpu, struct absence *absence, int64_t end_ns) {
    if (end_ns >= absence->row.start) {
        absence->row.duration = end_ns - absence->row.start;
        gp_sampler_write(cpu->sampler, absence->process, &absence->row, absence->chain);
    } else {
        free(absence->chain);
    }
    free(absence);
}

static void end_all_absences(struct cpu *cpu, int64_t end_ns) {
    for (size_t i = 0; i < cpu->absences.capacity; i++) {
        if (cpu->absences.slots[i].used) {
            struct absence *absence = (struct absence *)cpu->absences.slots[i].value;
            absence->row.unfinished = 1;
            end_absence(cpu, absence, end_ns);
        }
    }
    gp_map_free(&cpu->absences);
    cpu->absences = (struct gp_map){0};
}

static void begin_absence(struct cpu *cpu, const struct gp_sample *sample) {
    const struct gp_perf_record *record = sample->record;
    struct absence *absence = gp_allocate(1, sizeof *absence);
    absence->process = sample->process;
    absence->row = GP_ROW(switch, .start = record->time_ns, .thread = sample->thread,
                          .name = gp_is_block(record) ? cpu->blocked : cpu->preempted,
                          .cpu = record->cpu == GP_NO_CPU ? GP_NULL : record->cpu);
    gp_map_set(&cpu->absences, record->tid, (int64_t)absence);
}

static void on_other(void *context, const struct gp_sample *sample) {
    struct cpu *cpu = context;
    const struct gp_perf_record *record = sample->record;
    struct absence *absence = (struct absence *)gp_map_get(&cpu->absences, record->tid, 0);
    if (record->type == GP_RECORD_WAIT) {
        if (absence && !absence->chain && absence->row.start == (int64_t)record->period) {
            absence->chain = gp_sampler_chain(cpu->sampler, sample);
            absence->row.system_call = gp_writer_text(cpu->journal->writer, record->name);
        }
        return;
    }
    if (absence && (gp_is_switch(record) || record->type == PERF_RECORD_EXIT)) {
        bool is_back = gp_is_switch(record) && !gp_is_switch_out(record);
        gp_map_remove(&cpu->absences, record->tid);
        end_absence(cpu, absence, is_back ? record->time_ns : GP_NULL);
    }
    if (gp_is_switch_out(record)) {
        begin_absence(cpu, sample);
    }
}

// Any of the threads may have run meanwhile.
static void on_loss(void *context) {
    end_all_absences(context, GP_NULL);
}

static void describe(const struct cpu *cpu, int64_t rate_hz) {
    char rate[24];
    snprintf(rate, sizeof rate, "%" PRId64, rate_hz);
    gp_journal_property(cpu->journal, GP_NULL, "cpu_sample_hz", rate);
    gp_journal_property(cpu->journal, GP_NULL, GP_PROPERTY_CPU_SAMPLES,
                        gp_sampler_is_user_only(cpu->sampler) ? GP_USER_ONLY : "user and kernel");
}

static void *open_cpu(struct gp_host *host) {
    int64_t rate_hz = host->options->host.sample_hz;
    if (!rate_hz) {
        return NULL;
    }
    struct cpu *cpu = gp_allocate(1, sizeof *cpu);
    *cpu = (struct cpu){.journal = host->journal, .period_ns = GP_SECOND / rate_hz};
    cpu->blocked = gp_writer_text(host->journal->writer, GP_BLOCKED);
    cpu->preempted = gp_writer_text(host->journal->writer, GP_PREEMPTED);
    struct gp_perf_event clock = {.attr = {.type = PERF_TYPE_SOFTWARE,
                                           .config = PERF_COUNT_SW_CPU_CLOCK,
                                           .sample_period = cpu->period_ns,
                                           .exclude_idle = true,
                                           .context_switch = true}};
    struct gp_sampling sampling = {"CPU samples and switches",
                                   &clock,
                                   1,
                                   GP_STACK_COPY_BYTES,
                                   .reads_python = true,
                                   .sees_waits = true,
                                   .context = cpu,
                                   .on_sample = on_sample,
                                   .on_other = on_other,
                                   .on_loss = on_loss};
    struct gp_perf_refusal refusal;
    cpu->sampler = gp_sampler_open(host, &sampling, &refusal);
    if (!cpu->sampler) {
        gp_note_refusal(host->journal, "CPU samples", &refusal);
        gp_journal_property(host->journal, GP_NULL, GP_PROPERTY_CPU_SAMPLES, refusal.status);
        free(cpu);
        return NULL;
    }
    describe(cpu, rate_hz);
    return cpu;
}

static void drain(void *state) {
    gp_sampler_drain(((struct cpu *)state)->sampler);
}

static void set_paused(void *state, bool is_paused) {
    struct cpu *cpu = state;
    int64_t now_ns = gp_now_ns();
    gp_sampler_set_paused(cpu->sampler, is_paused);
    if (is_paused) {
        end_all_absences(cpu, now_ns);
    }
}

static void close_cpu(void *state) {
    struct cpu *cpu = state;
    int64_t now_ns = gp_now_ns();
    gp_sampler_stop(cpu->sampler);
    end_all_absences(cpu, now_ns);
    gp_sampler_close(cpu->sampler);
    free(cpu);
}

const struct gp_source gp_cpu_source = {
    .open = open_cpu, .drain = drain, .set_paused = set_paused, .close = close_cpu};
