// Pairs beginnings with ends, and writes the spans that are on a CPU thread.
#include "chrome.h"

#define MOST_OPEN_SPANS (1 << 16)
// How far below the top of its stack an end looks for a beginning of its name.
#define DEEPEST_SEARCH 64

// A reader holds them all in memory.
#define MOST_WINDOWS (1 << 20)

static void write_range(struct gp_chrome *chrome, const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    const struct gp_event_facts *facts = &event->facts;
    int64_t process = gp_process_of(builder, event->pid);
    struct gp_range_row row = {
        .start = event->start,
        .duration = event->duration,
        .name = event->name,
        .thread = gp_thread_of(builder, process, event->tid),
        .source = event->source,
        .domain = event->domain,
        .end_thread = GP_NULL,
        .unfinished = facts->unfinished == 1 ? 1 : GP_NULL,
        .payload = event->payload,
        .category = event->category,
        .external = facts->external > 0 ? facts->external : GP_NULL,
        .sequence = facts->sequence >= 0 ? facts->sequence : GP_NULL,
        .arguments = event->arguments,
    };
    if (facts->end_tid != GP_NULL) {
        row.end_thread = gp_thread_of(builder, process, facts->end_tid);
    }
    gp_write(builder->writer, process, &row);
    if (event->activity == GP_ACTIVITY_OPERATOR || event->activity == GP_ACTIVITY_ANNOTATION) {
        chrome->launches.latest_host = process;
    }
}

static void write_window(struct gp_chrome *chrome, const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    int64_t process = gp_process_of(builder, event->pid);
    if (event->start != GP_NULL && event->duration != GP_NULL &&
        chrome->window_count++ < MOST_WINDOWS) {
        gp_define(builder->writer,
                  &GP_ROW(window, .process = process, .start = event->start,
                          .end = event->start + event->duration, .cause = event->name));
    }
}

void gp_add_span(struct gp_chrome *chrome, struct gp_event *event) {
    gp_admit_times(chrome->builder, &event->start, &event->duration);
    switch (event->activity) {
    case GP_ACTIVITY_OTHER:
    case GP_ACTIVITY_OPERATOR:
    case GP_ACTIVITY_ANNOTATION:
    case GP_ACTIVITY_PYTHON:
        write_range(chrome, event);
        break;
    case GP_ACTIVITY_API:
        gp_add_call(chrome, event);
        break;
    case GP_ACTIVITY_WINDOW:
        write_window(chrome, event);
        break;
    case GP_ACTIVITY_SESSION:
        break;
    case GP_ACTIVITY_PROJECTION:
        chrome->projections++;
        break;
    default:
        gp_queue_work(chrome, event);
    }
}

// An async span need not nest, which is what a range's end thread says.
static void end_on(struct gp_open_span *span, int64_t tid) {
    if (span->is_async) {
        span->event.facts.end_tid = gp_known_or(tid, gp_known_or(span->event.tid, 0));
    }
}

// A range that never ends lasts until the trace does; a call or a kernel stays untimed.
static void abandon(struct gp_chrome *chrome, struct gp_open_span span) {
    struct gp_event *event = &span.event;
    bool is_range = event->activity <= GP_ACTIVITY_PYTHON;
    event->duration = GP_NULL;
    gp_admit_times(chrome->builder, &event->start, &event->duration);
    if (is_range && event->start != GP_NULL) {
        event->duration = chrome->builder->recording.end - event->start;
    }
    event->facts.unfinished = 1;
    gp_omit(chrome->builder, GP_OMIT_OPEN_SPAN);
    end_on(&span, GP_NULL);
    gp_add_span(chrome, event);
}

void gp_begin_span(struct gp_chrome *chrome, int64_t stack, const struct gp_open_span *span) {
    struct gp_open_spans *open = &chrome->open;
    int64_t place = open->first_free;
    if (place != GP_NULL) {
        open->first_free = open->spans.items[place].below;
        open->spans.items[place] = *span;
    } else if (open->spans.count < MOST_OPEN_SPANS) {
        place = (int64_t)open->spans.count;
        GP_PUSH(open->spans, *span);
    } else {
        chrome->builder->refusal = "more spans are open at once than the limit of 65,536";
        return;
    }
    int64_t *top = gp_map_at(&open->tops, stack, GP_NULL);
    open->spans.items[place].below = *top;
    *top = place;
}

// The link that points to the span. Kernels on one stream can overlap without nesting, so the
// name counts for more than the order.
static int64_t *find_beginning(struct gp_open_spans *open, int64_t *top, int64_t written_name) {
    int64_t *link = top;
    for (int depth = 0; written_name != GP_NULL && depth < DEEPEST_SEARCH && *link != GP_NULL;
         depth++) {
        if (open->spans.items[*link].written_name == written_name) {
            return link;
        }
        link = &open->spans.items[*link].below;
    }
    return top;
}

static void join(struct gp_event *event, const struct gp_event *end) {
    if (event->start == GP_NULL || end->start == GP_NULL ||
        __builtin_sub_overflow(end->start, event->start, &event->duration)) {
        event->duration = GP_NULL;
    }
    event->position = end->position;
    event->arguments = gp_known_or(event->arguments, end->arguments);
    for (size_t i = 0; i < GP_FACT_COUNT; i++) {
        event->fact_list[i] = gp_known_or(end->fact_list[i], event->fact_list[i]);
    }
}

void gp_end_span(struct gp_chrome *chrome, int64_t stack, int64_t written_name,
                 const struct gp_event *end) {
    struct gp_open_spans *open = &chrome->open;
    int64_t *top = gp_map_find(&open->tops, stack);
    if (!top) {
        gp_omit(chrome->builder, GP_OMIT_LONE_END);
        return;
    }
    int64_t *link = find_beginning(open, top, written_name);
    int64_t place = *link;
    struct gp_open_span *span = &open->spans.items[place];
    *link = span->below;
    span->below = open->first_free;
    open->first_free = place;
    if (*top == GP_NULL) {
        gp_map_remove(&open->tops, stack);
    }
    join(&span->event, end);
    end_on(span, end->tid);
    gp_add_span(chrome, &span->event);
}

void gp_abandon_open_spans(struct gp_chrome *chrome) {
    struct gp_open_spans *open = &chrome->open;
    // First the recording must cover them all, since they last until its end.
    for (size_t i = 0; i < open->spans.count; i++) {
        gp_admit_times(chrome->builder, &open->spans.items[i].event.start, &(int64_t){GP_NULL});
    }
    for (size_t slot = 0; slot < open->tops.capacity; slot++) {
        int64_t place = open->tops.slots[slot].used ? open->tops.slots[slot].value : GP_NULL;
        for (; place != GP_NULL; place = open->spans.items[place].below) {
            abandon(chrome, open->spans.items[place]);
        }
    }
}
