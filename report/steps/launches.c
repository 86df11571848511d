// Merges chunks of work by correlation id: a row may go once no unread chunk could precede it.
#include "launches.h"

#include "gpuperf/memory.h"
#include "gpuperf/sort.h"
#include "scan/scan.h"

// With more rows waiting than this, order gives way to memory, and a row that comes late is
// skipped.
#define MOST_WAITING (1 << 18)

struct piece {
    int64_t correlation;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name;
    uint32_t stream : 31; // Plus one, or 0.
    uint32_t is_kernel : 1;
};

typedef GP_ARRAY(struct piece) piece_list;

struct gp_launches {
    GP_ARRAY(const struct gp_chunk *) chunks;
    size_t next_chunk;
    struct gp_batch *batch;
    GP_ARRAY(struct gp_sort_item) order;
    piece_list waiting; // Sorted. Those from `next` to `ready` may go.
    piece_list spare;
    size_t next;
    size_t ready;
    int64_t last_correlation;
    uint64_t (*recent)[2]; // The last two symbols of each stream.
    size_t work_count;
};

static int compare_chunks(const void *left, const void *right) {
    const struct gp_chunk *a = *(const struct gp_chunk *const *)left;
    const struct gp_chunk *b = *(const struct gp_chunk *const *)right;
    return GP_COMPARE(a->least_correlation, b->least_correlation);
}

struct gp_launches *gp_launches_open(const struct gp_trace *trace, int64_t process) {
    struct gp_launches *launches = gp_allocate(1, sizeof *launches);
    for (gp_kind_set kinds = GP_GPU_KINDS; kinds; kinds &= kinds - 1) {
        struct gp_chunks all = gp_trace_process_chunks(trace, __builtin_ctzll(kinds), process);
        for (size_t i = 0; i < all.count; i++) {
            if (all.items[i].least_correlation != GP_NULL) {
                GP_PUSH(launches->chunks, &all.items[i]);
                launches->work_count += all.items[i].rows;
            }
        }
    }
    gp_sort(launches->chunks.items, launches->chunks.count, sizeof(void *), compare_chunks);
    launches->batch = gp_batch_create(trace);
    launches->recent = gp_allocate(gp_trace_count(trace, GP_STREAM) + 1, sizeof *launches->recent);
    launches->last_correlation = GP_NULL;
    return launches;
}

size_t gp_launches_work_count(const struct gp_launches *launches) {
    return launches->work_count;
}

void gp_launches_close(struct gp_launches *launches) {
    gp_batch_free(launches->batch);
    free(launches->chunks.items);
    free(launches->order.items);
    free(launches->waiting.items);
    free(launches->spare.items);
    free(launches->recent);
    free(launches);
}

// Leaves the batch's rows in `order`, and returns how many there are.
static size_t sort_batch(struct gp_launches *launches) {
    size_t rows = gp_batch_chunk(launches->batch)->rows;
    const int64_t *ids = gp_batch_role(launches->batch, GP_ROLE_CORRELATION);
    struct gp_sort_item *order = GP_RESERVE(launches->order, 2 * rows);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        order[count] = (struct gp_sort_item){ids[row], row};
        count += ids[row] > launches->last_correlation;
    }
    gp_sort_by_key(order, order + rows, count);
    return count;
}

static void merge_batch(struct gp_launches *launches) {
    struct gp_batch *batch = launches->batch;
    size_t count = sort_batch(launches);
    const int64_t *names = gp_batch_role(batch, GP_ROLE_NAME);
    const int64_t *streams = gp_batch_role(batch, GP_ROLE_STREAM);
    const int64_t *starts = gp_batch_role(batch, GP_ROLE_START);
    const int64_t *durations = gp_batch_role(batch, GP_ROLE_DURATION);
    enum gp_kind kind = gp_batch_chunk(batch)->kind;
    piece_list old = launches->waiting;
    struct piece *merged = GP_RESERVE(launches->spare, old.count + count + 1);
    size_t from = launches->next;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        struct gp_sort_item item = launches->order.items[i];
        while (from < old.count && old.items[from].correlation <= item.key) {
            merged[size++] = old.items[from++];
        }
        size_t row = item.position;
        bool is_timed = starts[row] != GP_NULL && durations[row] != GP_NULL;
        merged[size++] = (struct piece){item.key,
                                        is_timed ? starts[row] : INT64_MAX,
                                        is_timed ? starts[row] + durations[row] : GP_NULL,
                                        (uint32_t)names[row],
                                        streams[row] == GP_NULL ? 0 : streams[row] + 1,
                                        kind == GP_KERNEL || kind == GP_GRAPH};
    }
    while (from < old.count) {
        merged[size++] = old.items[from++];
    }
    launches->waiting = launches->spare;
    launches->waiting.count = size;
    launches->spare = old;
    launches->next = 0;
}

static void read_next_chunk(struct gp_launches *launches) {
    if (gp_batch_load(launches->batch, launches->chunks.items[launches->next_chunk++])) {
        merge_batch(launches);
    }
    const piece_list *waiting = &launches->waiting;
    size_t ready = waiting->count;
    if (launches->next_chunk < launches->chunks.count) {
        int64_t unread = launches->chunks.items[launches->next_chunk]->least_correlation;
        while (ready > launches->next && waiting->items[ready - 1].correlation >= unread &&
               waiting->count - ready < MOST_WAITING) {
            ready--;
        }
    }
    launches->ready = ready;
}

// Spreads a small number over the word, so that sums of them seldom collide.
static uint64_t scatter(uint64_t value) {
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

bool gp_launches_next(struct gp_launches *launches, struct gp_launch *launch) {
    while (launches->next >= launches->ready) {
        if (launches->next_chunk == launches->chunks.count) {
            return false;
        }
        read_next_chunk(launches);
    }
    const struct piece *pieces = launches->waiting.items;
    const struct piece *first = &pieces[launches->next];
    *launch = (struct gp_launch){
        .correlation = first->correlation, .start_ns = INT64_MAX, .end_ns = GP_NULL};
    uint32_t stream = first->stream;
    for (; launches->next < launches->waiting.count &&
           pieces[launches->next].correlation == first->correlation;
         launches->next++) {
        const struct piece *piece = &pieces[launches->next];
        launch->symbol += scatter(piece->name);
        launch->start_ns = GP_MIN(launch->start_ns, piece->start_ns);
        launch->end_ns = GP_MAX(launch->end_ns, piece->end_ns);
        launch->has_kernel |= piece->is_kernel;
        launch->work_count++;
        stream = GP_MIN(stream, (uint32_t)piece->stream);
    }
    uint64_t *recent = launches->recent[stream];
    launch->context = launch->symbol + 3 * recent[0] + 9 * recent[1];
    recent[1] = recent[0];
    recent[0] = launch->symbol;
    launches->last_correlation = first->correlation;
    return true;
}
