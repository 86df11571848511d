// The source behind --numa: opens the parts that were asked for, and says which are missing.
#include "parts.h"

#define LOOK_PERIOD_NS (50 * GP_MILLISECOND)

static const struct gp_numa_recorder *const recorders[GP_NUMA_PART_COUNT] = {
    [GP_NUMA_PLACEMENT] = &gp_placement_recorder, [GP_NUMA_TOUCHES] = &gp_touches_recorder,
    [GP_NUMA_ACCESSES] = &gp_accesses_recorder,   [GP_NUMA_LATENCY] = &gp_latency_recorder,
    [GP_NUMA_CACHE] = &gp_cache_recorder,         [GP_NUMA_BANDWIDTH] = &gp_bandwidth_recorder,
    [GP_NUMA_LINKS] = &gp_links_recorder,
};

struct source {
    struct gp_numa numa;
    void *parts[GP_NUMA_PART_COUNT];
};

static void define_nodes(struct gp_journal *journal, const struct gp_topology *topology) {
    for (size_t i = 0; i < topology->nodes.count; i++) {
        const struct gp_node *node = &topology->nodes.items[i];
        struct gp_numa_node_row row =
            GP_ROW(numa_node, .recording = journal->recording, .node = node->number,
                   .socket = node->socket, .memory = node->memory_bytes);
        row.cpus = gp_writer_text(journal->writer, node->cpus);
        row.distances = gp_writer_text(journal->writer, node->distances);
        gp_define(journal->writer, &row);
    }
}

static void *open_part(struct gp_numa *numa, enum gp_numa_part part) {
    struct gp_error error;
    void *state = recorders[part]->open(numa, &error);
    char *name = gp_format(GP_NUMA_PROPERTY "%s", gp_numa_part_name(part));
    gp_journal_property(numa->journal, GP_NULL, name, state ? GP_NUMA_RECORDED : error.message);
    if (!state) {
        // Not a notice, which every command that reads the trace would repeat.
        char *warning = gp_format("NUMA %s: %s", gp_numa_part_name(part), error.message);
        gp_journal_warn(numa->journal, warning);
        free(warning);
    }
    free(name);
    return state;
}

static void *open_source(struct gp_host *host) {
    unsigned wanted = host->options->numa.parts;
    if (!wanted) {
        return NULL;
    }
    struct source *source = gp_allocate(1, sizeof *source);
    source->numa =
        (struct gp_numa){.host = host, .journal = host->journal, .topology = gp_topology_read()};
    define_nodes(host->journal, &source->numa.topology);
    for (int part = 0; part < GP_NUMA_PART_COUNT; part++) {
        source->parts[part] = wanted >> part & 1 ? open_part(&source->numa, part) : NULL;
    }
    return source;
}

static void drain(void *state) {
    struct source *source = state;
    for (int part = 0; part < GP_NUMA_PART_COUNT; part++) {
        if (source->parts[part] && recorders[part]->drain) {
            recorders[part]->drain(source->parts[part]);
        }
    }
}

static void tick(void *state) {
    struct source *source = state;
    if (!gp_census_take(&source->numa.census, &source->numa.host->scope)) {
        return;
    }
    for (int part = 0; part < GP_NUMA_PART_COUNT; part++) {
        if (source->parts[part] && recorders[part]->look) {
            recorders[part]->look(source->parts[part]);
        }
    }
}

// For what has happened since the look before, however recent that was.
static void take_last_look(struct source *source) {
    if (source->numa.census.looked_ns) {
        source->numa.census.next_look_ns = 0;
        tick(source);
    }
}

static void set_paused(void *state, bool is_paused) {
    struct source *source = state;
    source->numa.journal->now_ns = gp_now_ns();
    take_last_look(source);
    for (int part = 0; part < GP_NUMA_PART_COUNT; part++) {
        if (source->parts[part] && recorders[part]->set_paused) {
            recorders[part]->set_paused(source->parts[part], is_paused);
        }
    }
    // What threads do between windows must not count in the next one.
    gp_census_free(&source->numa.census);
    if (!is_paused) {
        tick(source); // Where they stand as this one opens.
    }
}

// Placement goes last, since the others ask it about pinned buffers.
static void close_source(void *state) {
    struct source *source = state;
    take_last_look(source);
    for (int part = GP_NUMA_PART_COUNT; part--;) {
        if (source->parts[part]) {
            recorders[part]->close(source->parts[part]);
        }
    }
    gp_census_free(&source->numa.census);
    gp_topology_free(&source->numa.topology);
    free(source);
}

const struct gp_source gp_numa_source = {
    .open = open_source,
    .drain = drain,
    .tick = tick,
    .period_ns = LOOK_PERIOD_NS,
    .set_paused = set_paused,
    .close = close_source,
};
