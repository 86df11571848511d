// Decodes a chunk into items.
#include "items.h"

#include "gpuperf/sort.h"
#include "scan/view.h"
#include "stacks/sites.h"

struct gp_item_decoder {
    const struct gp_setting *setting;
    struct gp_cache *cache;
    struct gp_view *selected;
    struct gp_view *everything;
    struct gp_sort_item order[2 * GP_CHUNK_ROWS];
    int64_t sites[GP_CHUNK_ROWS];
};

struct gp_item_decoder *gp_item_decoder_create(const struct gp_setting *setting) {
    struct gp_item_decoder *decoder = gp_allocate(1, sizeof *decoder);
    decoder->setting = setting;
    decoder->cache = gp_cache_create(setting->trace, GP_CACHE_CHUNKS);
    decoder->selected = gp_view_create(setting->selection, decoder->cache);
    decoder->everything = gp_view_create(setting->everything, decoder->cache);
    return decoder;
}

void gp_item_decoder_free(struct gp_item_decoder *decoder) {
    gp_view_free(decoder->selected);
    gp_view_free(decoder->everything);
    gp_cache_free(decoder->cache);
    free(decoder);
}

// Puts the rows that can be used in order, and returns how many there are. A row of work with no id
// stays behind the row before it.
static size_t order_rows(struct gp_item_decoder *decoder, struct gp_piece piece,
                         struct gp_view *view, bool is_work) {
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
        count += starts[row] != GP_NULL && needed[row] != GP_NULL && key >= piece.first_id &&
                 key <= piece.last_id;
    }
    if (!is_ordered) {
        gp_sort_by_key(decoder->order, decoder->order + GP_CHUNK_ROWS, count);
    }
    return count;
}

static void describe_copies(const struct gp_item_decoder *decoder, struct gp_batch *batch,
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
static const int64_t *sites_of(struct gp_item_decoder *decoder, struct gp_view *view) {
    const struct gp_trace *trace = decoder->setting->trace;
    struct gp_batch *batch = gp_view_batch(view);
    enum gp_kind kind = gp_view_chunk(view)->kind;
    bool has_origins = gp_trace_count(trace, GP_ORIGIN) &&
                       gp_batch_has(batch, gp_field_with_role(kind, GP_ROLE_NODE));
    return decoder->setting->has_sites && (kind == GP_API || has_origins)
               ? gp_view_sites(view, decoder->sites)
               : gp_batch_column(batch, -1);
}

static void fill_items(struct gp_item_decoder *decoder, struct gp_view *view,
                       struct gp_window window, struct gp_item *items, size_t count) {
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

struct gp_items gp_decode_items(struct gp_item_decoder *decoder, struct gp_piece piece,
                                const struct gp_chunk *chunk) {
    bool is_work = chunk->kind != GP_API && chunk->kind != GP_WAIT;
    struct gp_view *view = is_work ? decoder->selected : decoder->everything;
    size_t count = gp_view_load(view, chunk) ? order_rows(decoder, piece, view, is_work) : 0;
    if (!count) {
        return (struct gp_items){0};
    }
    struct gp_item *items = gp_resize(NULL, count, sizeof *items);
    fill_items(decoder, view, gp_selection_window(gp_view_selection(view)), items, count);
    return (struct gp_items){items, items, items + count};
}
