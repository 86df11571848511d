// Fills the buckets with the exact union of each GPU's work.
#include "history.h"

#include "scan/filter.h"
#include "summary/busy.h"

static int64_t oldest(const struct gp_busy_history *history) {
    return GP_MAX(history->end - GP_HISTORY_BUCKETS, 0);
}

static void move_on(struct gp_busy_history *history, const struct gp_moment *moment) {
    while (history->gpus.count <= gp_trace_count(moment->trace, GP_DEVICE)) {
        GP_PUSH(history->gpus, (struct gp_gpu_history){0});
    }
    for (size_t id = 0; id < gp_trace_count(moment->trace, GP_STREAM); id++) {
        int64_t device = GP_GET(moment->trace, stream, id)->device;
        if (device != GP_NULL) {
            history->gpus.items[device + 1].is_used = true;
        }
    }
    int64_t former_end = history->end;
    int64_t age_ns = moment->window.to_ns - history->origin_ns;
    history->end =
        GP_MAX(former_end, age_ns / history->bucket_ns + (age_ns % history->bucket_ns > 0));
    for (int64_t bucket = GP_MAX(former_end, oldest(history)); bucket < history->end; bucket++) {
        for (size_t i = 0; i < history->gpus.count; i++) {
            history->gpus.items[i].buckets[bucket % GP_HISTORY_BUCKETS] = (struct gp_share){0};
        }
    }
}

// A trace of the last seconds holds only some of the work from before them, so what it says of a
// bucket is the least that was so. Work that fills the bucket leaves no doubt.
static void fill_bucket(struct gp_busy_history *history, const struct gp_moment *moment,
                        int64_t bucket, struct gp_window span) {
    struct gp_selection part = *moment->selection;
    part.window = span;
    part.has_window = true;
    struct gp_busy *busy = gp_measure_busy(&part, GP_BUSY_STRETCHES);
    size_t devices = gp_trace_count(moment->trace, GP_DEVICE);
    for (size_t position = 0; position <= devices; position++) {
        struct gp_gpu_history *gpu = &history->gpus.items[position];
        struct gp_share *share = &gpu->buckets[bucket % GP_HISTORY_BUCKETS];
        int64_t busy_ns = busy[position ? position - 1 : devices].busy_ns;
        int64_t known_ns = busy_ns == span.to_ns - span.from_ns
                               ? busy_ns
                               : gp_moment_known_ns(moment, gp_device_at(position), span);
        share->known_ns = GP_MAX(share->known_ns, known_ns);
        share->busy_ns = GP_MIN(GP_MAX(share->busy_ns, busy_ns), share->known_ns);
        gpu->is_used |= busy_ns > 0;
    }
    free(busy);
}

static int64_t earliest_work_ns(const struct gp_trace *trace) {
    struct gp_chunks chunks = gp_trace_all_chunks(trace);
    int64_t earliest_ns = INT64_MAX;
    for (const struct gp_chunk *chunk = chunks.items; chunk < chunks.items + chunks.count;
         chunk++) {
        if ((GP_GPU_KINDS & GP_KIND_BIT(chunk->kind)) && chunk->first_ns != GP_NULL) {
            earliest_ns = GP_MIN(earliest_ns, chunk->first_ns);
        }
    }
    return earliest_ns;
}

void gp_busy_history_update(struct gp_busy_history *history, const struct gp_moment *moment) {
    move_on(history, moment);
    int64_t news_ns = GP_MIN(moment->window.from_ns, earliest_work_ns(moment->trace));
    for (int64_t bucket = oldest(history); bucket < history->end; bucket++) {
        int64_t from_ns = history->origin_ns + bucket * history->bucket_ns;
        int64_t to_ns = GP_MIN(from_ns + history->bucket_ns, moment->window.to_ns);
        if (to_ns > news_ns && to_ns > from_ns) {
            fill_bucket(history, moment, bucket, (struct gp_window){from_ns, to_ns});
        }
    }
}

struct gp_share gp_busy_history_sum(const struct gp_busy_history *history, size_t position,
                                    int64_t first, int64_t end) {
    struct gp_share sum = {0};
    for (int64_t bucket = GP_MAX(first, oldest(history)); bucket < GP_MIN(end, history->end);
         bucket++) {
        struct gp_share share = history->gpus.items[position].buckets[bucket % GP_HISTORY_BUCKETS];
        sum.busy_ns += share.busy_ns;
        sum.known_ns += share.known_ns;
    }
    return sum;
}

void gp_busy_history_free(struct gp_busy_history *history) {
    free(history->gpus.items);
}
