// The reading thread, and the queue between it and the loop.
#include "feed.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "waits.h"

// Switches wake nobody, so they are looked for this often.
#define WAIT_POLL_MS 1
#define IDLE_POLL_MS 10
#define MOST_LOOKS_A_PASS 8
// The kernel stamps a record a moment before it publishes it.
#define PUBLISHING_NS (2 * GP_MILLISECOND)
#define MOST_QUEUED_BYTES (128 << 20)

typedef GP_ARRAY(struct gp_fed) fed_list;

struct gp_feed {
    struct gp_taps *taps;
    struct gp_pythons *pythons;
    bool sees_waits;
    pthread_t thread;
    atomic_bool should_stop;
    // The reading thread's.
    struct gp_waits waits;
    fed_list fresh;
    uint64_t count;
    uint64_t dropped;
    // Under the lock.
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    fed_list injected;
    fed_list queue;
    int64_t horizon_ns; // Everything before it is in the queue.
    atomic_size_t queued_bytes;
    // The loop's.
    fed_list held;
};

static size_t size_of(const struct gp_perf_record *record) {
    return sizeof *record + record->stack.size;
}

// Takes over the record.
static void add(struct gp_feed *feed, struct gp_perf_record *record) {
    struct gp_fed fed = {record, NULL, record->time_ns, feed->count++};
    bool is_wait = record->type == GP_RECORD_WAIT;
    if (feed->pythons && (is_wait || record->type == PERF_RECORD_SAMPLE)) {
        fed.python = gp_pythons_read(feed->pythons, record->pid, record->tid);
    }
    if (fed.python || is_wait) {
        fed.complete_ns = gp_now_ns();
    }
    if (feed->sees_waits) {
        gp_waits_follow(&feed->waits, record);
    }
    feed->queued_bytes += size_of(record);
    GP_PUSH(feed->fresh, fed);
}

static void take_record(void *context, const struct perf_event_header *bytes) {
    struct gp_feed *feed = context;
    struct gp_perf_record record;
    if (feed->queued_bytes < MOST_QUEUED_BYTES &&
        gp_perf_decode(gp_taps_attr(feed->taps), bytes, &record)) {
        add(feed, gp_perf_record_copy(&record));
    } else {
        feed->dropped++;
    }
}

static void move_all(fed_list *to, fed_list *from) {
    for (size_t i = 0; i < from->count; i++) {
        GP_PUSH(*to, from->items[i]);
    }
    from->count = 0;
}

static void take_injected(struct gp_feed *feed) {
    pthread_mutex_lock(&feed->lock);
    fed_list injected = feed->injected;
    feed->injected = (fed_list){0};
    pthread_mutex_unlock(&feed->lock);
    for (size_t i = 0; i < injected.count; i++) {
        add(feed, injected.items[i].record);
    }
    free(injected.items);
}

static void pass(struct gp_feed *feed, bool is_last) {
    int64_t start_ns = gp_now_ns();
    take_injected(feed);
    for (size_t cpu = 0; cpu < feed->taps->cpus.count; cpu++) {
        feed->dropped += !gp_perf_ring_read(&feed->taps->rings[cpu], take_record, feed);
    }
    bool has_room = feed->queued_bytes < MOST_QUEUED_BYTES;
    if (feed->dropped && (has_room || is_last)) {
        add(feed, gp_perf_record_copy(&(struct gp_perf_record){
                      PERF_RECORD_LOST, .time_ns = start_ns, .count = feed->dropped}));
        feed->dropped = 0;
    }
    struct gp_perf_record *wait;
    for (int i = 0;
         has_room && i < MOST_LOOKS_A_PASS && (wait = gp_waits_next(&feed->waits, start_ns)); i++) {
        add(feed, wait);
    }
    pthread_mutex_lock(&feed->lock);
    move_all(&feed->queue, &feed->fresh);
    feed->horizon_ns = is_last ? INT64_MAX : start_ns - PUBLISHING_NS;
    pthread_cond_signal(&feed->advanced);
    pthread_mutex_unlock(&feed->lock);
}

// From Linux 6.12, a thread that asks for short turns gets a busy core sooner when it wakes.
static void ask_for_short_turns(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } request = {sizeof request, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                 .runtime_ns = 100 * GP_MICROSECOND};
    if (sched_getscheduler(0) == SCHED_OTHER) {
        syscall(SYS_sched_setattr, 0, &request, 0);
    }
}

static void *keep_reading(void *context) {
    struct gp_feed *feed = context;
    ask_for_short_turns();
    while (!feed->should_stop) {
        struct epoll_event woken[64];
        epoll_wait(feed->taps->epoll_fd, woken, GP_COUNT_OF(woken),
                   feed->sees_waits ? WAIT_POLL_MS : IDLE_POLL_MS);
        pass(feed, false);
    }
    return NULL;
}

struct gp_feed *gp_feed_start(struct gp_taps *taps, struct gp_pythons *pythons, bool sees_waits) {
    struct gp_feed *feed = gp_allocate(1, sizeof *feed);
    feed->taps = taps;
    feed->pythons = pythons;
    feed->sees_waits = sees_waits;
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->advanced, NULL);
    if (pthread_create(&feed->thread, NULL, keep_reading, feed) != 0) {
        free(feed);
        return NULL;
    }
    return feed;
}

void gp_feed_inject(struct gp_feed *feed, const struct gp_perf_record *record) {
    pthread_mutex_lock(&feed->lock);
    GP_PUSH(feed->injected, (struct gp_fed){.record = gp_perf_record_copy(record)});
    pthread_mutex_unlock(&feed->lock);
}

void gp_feed_catch_up(struct gp_feed *feed) {
    int64_t now_ns = gp_now_ns();
    pthread_mutex_lock(&feed->lock);
    while (feed->horizon_ns < now_ns) {
        pthread_cond_wait(&feed->advanced, &feed->lock);
    }
    pthread_mutex_unlock(&feed->lock);
}

void gp_feed_stop(struct gp_feed *feed) {
    if (!atomic_exchange(&feed->should_stop, true)) {
        pthread_join(feed->thread, NULL);
        pass(feed, true);
    }
}

static int compare_fed(const void *left, const void *right) {
    const struct gp_fed *a = left;
    const struct gp_fed *b = right;
    return a->complete_ns != b->complete_ns ? GP_COMPARE(a->complete_ns, b->complete_ns)
                                            : GP_COMPARE(a->number, b->number);
}

void gp_feed_deliver(struct gp_feed *feed, void (*deliver)(void *context, const struct gp_fed *fed),
                     void *context) {
    fed_list *held = &feed->held;
    pthread_mutex_lock(&feed->lock);
    move_all(held, &feed->queue);
    int64_t horizon_ns = feed->horizon_ns;
    pthread_mutex_unlock(&feed->lock);
    gp_sort(held->items, held->count, sizeof *held->items, compare_fed);
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++) {
        struct gp_fed *fed = &held->items[i];
        if (fed->complete_ns > horizon_ns) {
            held->items[kept++] = *fed;
            continue;
        }
        deliver(context, fed);
        feed->queued_bytes -= size_of(fed->record);
        free(fed->record);
        free(fed->python);
    }
    held->count = kept;
}

void gp_feed_free(struct gp_feed *feed) {
    gp_waits_free(&feed->waits);
    free(feed->fresh.items);
    free(feed->injected.items);
    free(feed->queue.items);
    free(feed->held.items);
    free(feed);
}
