// Writes the events that are on a device's track.
#include "chrome.h"

// CUPTI's "no stream" and "no event" are all ones, which Kineto prints signed or not.
static int64_t valid_id(int64_t id) {
    return id >= 0 && id != UINT32_MAX ? id : GP_NULL;
}

static int64_t ordinal_of(const struct gp_event *event) {
    // An event that names its process is gpuperf's own, whose pids are not devices.
    return gp_known_or(event->facts.device, event->facts.process == GP_NULL ? event->pid : GP_NULL);
}

static int64_t stream_of(struct gp_builder *builder, int64_t process, const struct gp_event *event,
                         int64_t number) {
    return gp_stream_of(builder, process, ordinal_of(event), event->facts.context, number);
}

static int64_t shape_of(struct gp_builder *builder, const struct gp_event_facts *facts) {
    return gp_shape_of(builder,
                       GP_ROW(shape, .grid_x = facts->grid[0], .grid_y = facts->grid[1],
                              .grid_z = facts->grid[2], .block_x = facts->block[0],
                              .block_y = facts->block[1], .block_z = facts->block[2],
                              .cluster_x = facts->cluster[0], .cluster_y = facts->cluster[1],
                              .cluster_z = facts->cluster[2], .registers = facts->registers,
                              .shared = facts->shared));
}

// The direction and the kinds of memory are only in the name: "Memcpy HtoD (Pageable -> Device)",
// "Memset (Device)".
static struct gp_memcpy_row parse_copy_name(struct gp_builder *builder, const char *name) {
    struct gp_memcpy_row copy = GP_ROW(memcpy, .name = GP_NULL);
    char direction[8];
    char source[32];
    char destination[32];
    int found = sscanf(name, "Memcpy %7s (%31[^-]-> %31[^)])", direction, source, destination);
    if (found >= 1 && strlen(direction) == strlen("HtoD")) {
        copy.direction = gp_name(builder, direction);
    }
    if (found == 3) {
        copy.source = gp_pooled_text(builder, GP_POOL_NAMES,
                                     (struct gp_chars){source, strlen(source) - strlen(" ")});
    }
    if (found == 3 || sscanf(name, "Memset (%31[^)])", destination) == 1) {
        copy.destination = gp_name(builder, destination);
    }
    return copy;
}

void gp_learn_copy_name(struct gp_chrome *chrome, int64_t id, struct gp_chars name) {
    if (!gp_map_find(&chrome->copy_of_name, id) && chrome->copies.count < GP_CHUNK_ROWS) {
        char *terminated = gp_format("%.*s", (int)name.size, name.bytes);
        gp_map_set(&chrome->copy_of_name, id, (int64_t)chrome->copies.count);
        GP_PUSH(chrome->copies, parse_copy_name(chrome->builder, terminated));
        free(terminated);
    }
}

static struct gp_memcpy_row copy_named(const struct gp_chrome *chrome, int64_t name) {
    int64_t place = gp_map_get(&chrome->copy_of_name, name, GP_NULL);
    return place == GP_NULL ? GP_ROW(memcpy, .name = name) : chrome->copies.items[place];
}

// Kineto mentions an event's record only in the waits on it.
static void write_event_record(struct gp_chrome *chrome, int64_t process,
                               const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    const struct gp_event_facts *facts = &event->facts;
    struct gp_call *call = gp_find_call(chrome, process, valid_id(facts->awaited_correlation));
    if (!call || call->has_event_record || valid_id(facts->awaited_stream) == GP_NULL) {
        return;
    }
    call->has_event_record = true;
    struct gp_wait_row row =
        GP_ROW(wait, .start = call->start, .correlation = call->correlation, .thread = call->thread,
               .name = gp_name(builder, GP_WAIT_RECORD), .event = valid_id(facts->awaited_event));
    row.stream = stream_of(builder, process, event, facts->awaited_stream);
    row.device = gp_device_of(builder, ordinal_of(event));
    gp_write(builder->writer, process, &row);
}

static void write_wait(struct gp_chrome *chrome, int64_t process, const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    const struct gp_event_facts *facts = &event->facts;
    struct gp_wait_row row =
        GP_ROW(wait, .start = event->start, .correlation = facts->correlation, .name = event->name,
               .event = valid_id(gp_known_or(facts->awaited_event, facts->event)),
               .device = gp_device_of(builder, ordinal_of(event)));
    if (valid_id(facts->stream) != GP_NULL) {
        row.stream = stream_of(builder, process, event, facts->stream);
    }
    struct gp_call *call = gp_find_call(chrome, process, facts->correlation);
    if (call) {
        row.start = call->start;
        row.thread = call->thread;
    }
    if (call && row.name == gp_name(builder, GP_WAIT_RECORD)) {
        if (call->has_event_record) {
            return;
        }
        call->has_event_record = true;
    }
    write_event_record(chrome, process, event);
    gp_write(builder->writer, process, &row);
}

static void write_overhead(struct gp_chrome *chrome, int64_t process,
                           const struct gp_event *event) {
    gp_write(chrome->builder->writer, process,
             &GP_ROW(overhead, .start = event->start, .duration = event->duration,
                     .correlation = event->facts.correlation, .name = event->name));
}

static void write_operation(struct gp_chrome *chrome, int64_t process,
                            const struct gp_event *event) {
    struct gp_builder *builder = chrome->builder;
    const struct gp_event_facts *facts = &event->facts;
    struct gp_graph_row work = {
        .start = event->start,
        .duration = event->duration,
        .correlation = facts->correlation,
        .name = event->name,
        .stream = stream_of(builder, process, event, gp_known_or(facts->stream, event->tid)),
        .graph = facts->graph > 0 ? facts->graph : GP_NULL,
        .node = facts->node > 0 ? facts->node : GP_NULL,
        .unfinished = facts->unfinished == 1 ? 1 : GP_NULL,
    };
    if (event->activity == GP_ACTIVITY_KERNEL) {
        gp_write_as(
            builder, process, &work,
            &GP_ROW(kernel, .shape = shape_of(builder, facts), .arguments = event->arguments));
        gp_write_collective(chrome, process, event);
    } else if (event->activity == GP_ACTIVITY_MEMCPY) {
        struct gp_memcpy_row row = copy_named(chrome, event->name);
        row.bytes = facts->bytes;
        gp_write_as(builder, process, &work, &row);
    } else if (event->activity == GP_ACTIVITY_MEMSET) {
        gp_write_as(builder, process, &work,
                    &GP_ROW(memset, .bytes = facts->bytes,
                            .destination = copy_named(chrome, event->name).destination));
    } else {
        gp_write(builder->writer, process, &work);
    }
}

void gp_write_work(struct gp_chrome *chrome, int64_t process, const struct gp_event *event) {
    if (event->activity == GP_ACTIVITY_WAIT) {
        write_wait(chrome, process, event);
    } else if (event->activity == GP_ACTIVITY_OVERHEAD) {
        write_overhead(chrome, process, event);
    } else {
        write_operation(chrome, process, event);
    }
}
