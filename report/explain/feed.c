// Decodes chunks into items, and merges them by correlation id.
#include "feed.h"

#include "scan/scan.h"
#include "stacks/sites.h"

struct gp_decoder *gp_decoder_create(const struct gp_setting *setting) {
    struct gp_decoder *decoder = gp_allocate(1, sizeof *decoder);
    decoder->setting = setting;
    decoder->cache = gp_cache_create(setting->trace, GP_CACHE_CHUNKS);
    decoder->selected = gp_view_create(setting->selection, decoder->cache);
    decoder->everything = gp_view_create(setting->everything, decoder->cache);
    return decoder;
}

void gp_decoder_free(struct gp_decoder *decoder) {
    gp_view_free(decoder->selected);
    gp_view_free(decoder->everything);
    gp_cache_free(decoder->cache);
    free(decoder);
}

// Puts the rows that can be used in order, and returns how many there are. A row of work with no id
// stays behind the row before it.
static size_t order_rows(const struct gp_feed *feed, struct gp_view *view, bool is_work) {
    struct gp_decoder *decoder = feed->decoder;
    struct gp_batch *batch = gp_view_batch(view);
    struct gp_rows rows = gp_view_rows(view);
    const int64_t *ids = gp_batch_role(batch, GP_ROLE_CORRELATION);
    const int64_t *starts = gp_batch_role(batch, GP_ROLE_START);
    const int64_t *needed = is_work ? gp_batch_role(batch, GP_ROLE_DURATION) : ids;
    int64_t key = gp_view_chunk(view)->least_correlation;
    size_t count = 0;
    bool is_ordered = true;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.items[i];
        is_ordered &= ids[row] == GP_NULL || ids[row] >= key;
        key = ids[row] == GP_NULL ? key : ids[row];
        decoder->order[count] = (struct gp_sort_item){key, row};
        count += starts[row] != GP_NULL && needed[row] != GP_NULL && key >= feed->piece.first_id &&
                 key <= feed->piece.last_id;
    }
    if (!is_ordered) {
        gp_sort_by_key(decoder->order, decoder->order + GP_CHUNK_ROWS, count);
    }
    return count;
}

static void describe_copies(const struct gp_decoder *decoder, struct gp_batch *batch,
                            struct gp_item *items, size_t count) {
    const struct gp_trace *trace = decoder->setting->trace;
    const int64_t *directions = gp_batch_column(batch, GP_FIELD(memcpy, direction));
    const int64_t *sources = gp_batch_column(batch, GP_FIELD(memcpy, source));
    const int64_t *destinations = gp_batch_column(batch, GP_FIELD(memcpy, destination));
    int64_t to_device = gp_trace_find_text(trace, "HtoD");
    int64_t to_host = gp_trace_find_text(trace, "DtoH");
    int64_t pageable = gp_trace_find_text(trace, "Pageable");
    for (size_t i = 0; i < count; i++) {
        size_t row = decoder->order[i].position;
        items[i].facts |= directions[row] == to_device ? GP_TO_DEVICE : 0;
        items[i].facts |= directions[row] == to_host ? GP_TO_HOST : 0;
        items[i].facts |=
            sources[row] == pageable || destinations[row] == pageable ? GP_PAGEABLE : 0;
    }
}

static const int64_t *amounts_of(struct gp_batch *batch, enum gp_kind kind) {
    if (kind == GP_KERNEL) {
        return gp_batch_column(batch, GP_FIELD(kernel, shape));
    }
    return kind == GP_WAIT ? gp_batch_column(batch, GP_FIELD(wait, event))
                           : gp_batch_role(batch, GP_ROLE_BYTES);
}

// Work takes its site from its call, unless it is a graph's node that has an origin of its own.
static const int64_t *sites_of(struct gp_decoder *decoder, struct gp_view *view) {
    const struct gp_trace *trace = decoder->setting->trace;
    struct gp_batch *batch = gp_view_batch(view);
    enum gp_kind kind = gp_view_chunk(view)->kind;
    bool has_origins = gp_trace_count(trace, GP_ORIGIN) &&
                       gp_batch_has(batch, gp_field_with_role(kind, GP_ROLE_NODE));
    return decoder->setting->has_sites && (kind == GP_API || has_origins)
               ? gp_view_sites(view, decoder->sites)
               : gp_batch_column(batch, -1);
}

static void fill_items(struct gp_decoder *decoder, struct gp_view *view, struct gp_window window,
                       struct gp_item *items, size_t count) {
    struct gp_batch *batch = gp_view_batch(view);
    enum gp_kind kind = gp_view_chunk(view)->kind;
    const int64_t *sites = sites_of(decoder, view);
    const int64_t *ids = gp_batch_role(batch, GP_ROLE_CORRELATION);
    const int64_t *starts = gp_batch_role(batch, GP_ROLE_START);
    const int64_t *durations = gp_batch_role(batch, GP_ROLE_DURATION);
    const int64_t *names = gp_batch_role(batch, GP_ROLE_NAME);
    const int64_t *lanes = gp_batch_role(batch, kind == GP_API ? GP_ROLE_THREAD : GP_ROLE_STREAM);
    const int64_t *amounts = amounts_of(batch, kind);
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = count; i-- > 0;) {
        size_t row = decoder->order[i].position;
        int64_t start_ns = GP_MAX(starts[row], window.from_ns);
        int64_t end_ns = GP_MIN(starts[row] + GP_MAX(durations[row], 0), window.to_ns);
        earliest_ns = GP_MIN(earliest_ns, start_ns);
        items[i] = (struct gp_item){
            .id = decoder->order[i].key,
            .start_ns = start_ns,
            .end_ns = GP_MAX(end_ns, start_ns),
            .earliest_ns = earliest_ns,
            .site = sites[row],
            .amount = amounts[row],
            .name = (int32_t)GP_MAX(names[row], GP_NONE),
            .lane = (int32_t)GP_MAX(lanes[row], GP_NONE),
            .kind = kind,
            .facts = ids[row] == GP_NULL ? GP_LACKS_ID : 0,
        };
    }
    if (kind == GP_MEMCPY) {
        describe_copies(decoder, batch, items, count);
    }
}

static bool precedes(const struct gp_cursor *a, const struct gp_cursor *b) {
    return a->next->id != b->next->id ? a->next->id < b->next->id
                                      : a->next->start_ns < b->next->start_ns;
}

static void open_chunk(struct gp_feed *feed, struct gp_queue *queue, const struct gp_chunk *chunk) {
    struct gp_decoder *decoder = feed->decoder;
    bool is_work = queue == &feed->work;
    struct gp_view *view = is_work ? decoder->selected : decoder->everything;
    size_t count = gp_view_load(view, chunk) ? order_rows(feed, view, is_work) : 0;
    if (!count) {
        return;
    }
    const struct gp_setting *setting = decoder->setting;
    struct gp_item *items = gp_resize(NULL, count, sizeof *items);
    fill_items(decoder, view,
               gp_selection_window(is_work ? setting->selection : setting->everything), items,
               count);
    struct gp_cursor cursor = {items, items, items + count};
    GP_PUSH(queue->cursors, cursor);
    struct gp_cursor *heap = queue->cursors.items;
    size_t at = queue->cursors.count - 1;
    for (; at && precedes(&cursor, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = cursor;
}

// Opens every chunk that may hold the next row. Chunks with no ids come one at a time.
static void find_head(struct gp_feed *feed, struct gp_queue *queue) {
    while (queue->opened < queue->chunks.count) {
        const struct gp_waiting_chunk *next = &queue->chunks.items[queue->opened];
        if (queue->cursors.count && next->least_id > queue->cursors.items->next->id) {
            break;
        }
        queue->opened++;
        open_chunk(feed, queue, next->chunk);
    }
    queue->head = queue->cursors.count ? queue->cursors.items->next : NULL;
}

static void sift_down(struct gp_cursor *heap, size_t count) {
    for (size_t at = 0, child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &heap[at])) {
            return;
        }
        struct gp_cursor later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

void gp_feed_advance(struct gp_feed *feed, struct gp_queue *queue) {
    struct gp_cursor *heap = queue->cursors.items;
    if (++heap->next == heap->end) {
        free(heap->items);
        *heap = heap[--queue->cursors.count];
    }
    sift_down(heap, queue->cursors.count);
    find_head(feed, queue);
}

static int compare_chunks(const void *left, const void *right) {
    const struct gp_waiting_chunk *a = left;
    const struct gp_waiting_chunk *b = right;
    return a->least_id != b->least_id ? GP_COMPARE(a->least_id, b->least_id)
                                      : GP_COMPARE(a->earliest_ns, b->earliest_ns);
}

// Chunks whose ids are all below `from_id` are left out.
static void open_queue(struct gp_feed *feed, struct gp_queue *queue, gp_kind_set kinds,
                       int64_t from_id) {
    const struct gp_setting *setting = feed->decoder->setting;
    for (; kinds; kinds &= kinds - 1) {
        struct gp_chunks all =
            gp_trace_process_chunks(setting->trace, __builtin_ctzll(kinds), feed->piece.process);
        for (const struct gp_chunk *chunk = all.items; chunk < all.items + all.count; chunk++) {
            bool is_wanted =
                chunk->most_correlation >= from_id &&
                chunk->least_correlation <= feed->piece.last_id &&
                (queue != &feed->work || gp_selection_wants(setting->selection, chunk));
            int64_t id = chunk->least_correlation == GP_NULL ? INT64_MAX : chunk->least_correlation;
            if (is_wanted && chunk->first_ns != GP_NULL) {
                GP_PUSH(queue->chunks, (struct gp_waiting_chunk){chunk, id, chunk->first_ns});
            }
        }
    }
    struct gp_waiting_chunk *chunks = queue->chunks.items;
    gp_sort(chunks, queue->chunks.count, sizeof *chunks, compare_chunks);
    for (size_t i = queue->chunks.count; i-- > 1;) {
        chunks[i - 1].earliest_ns = GP_MIN(chunks[i - 1].earliest_ns, chunks[i].earliest_ns);
    }
    find_head(feed, queue);
}

void gp_feed_open(struct gp_feed *feed, struct gp_decoder *decoder, struct gp_piece piece) {
    *feed = (struct gp_feed){.decoder = decoder, .piece = piece};
    open_queue(feed, &feed->work, GP_GPU_KINDS | GP_KIND_BIT(GP_CALLBACK), piece.first_id);
    if (feed->work.head) {
        open_queue(feed, &feed->calls, GP_KIND_BIT(GP_API), feed->work.head->id);
        open_queue(feed, &feed->waits, GP_KIND_BIT(GP_WAIT), feed->work.head->id);
    }
}

static void close_queue(struct gp_queue *queue) {
    for (size_t i = 0; i < queue->cursors.count; i++) {
        free(queue->cursors.items[i].items);
    }
    free(queue->cursors.items);
    free(queue->chunks.items);
}

void gp_feed_close(struct gp_feed *feed) {
    close_queue(&feed->calls);
    close_queue(&feed->waits);
    close_queue(&feed->work);
}

int64_t gp_feed_horizon_ns(const struct gp_feed *feed) {
    const struct gp_queue *work = &feed->work;
    int64_t horizon_ns = work->opened < work->chunks.count
                             ? work->chunks.items[work->opened].earliest_ns
                             : INT64_MAX;
    for (size_t i = 0; i < work->cursors.count; i++) {
        horizon_ns = GP_MIN(horizon_ns, work->cursors.items[i].next->earliest_ns);
    }
    return horizon_ns;
}
