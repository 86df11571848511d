// The tables of what the hardware counted: accesses, latency, cache and bandwidth.
#include "machine.h"
#include "tables.h"

// clang-format off
#define ACCESS_COLUMNS \
    {"local_loads", "local", GP_CELL_COUNT, 0, NULL}, \
    {"remote_loads", "remote", GP_CELL_COUNT, 0, NULL}, \
    {"remote_per_local", "remote/local", GP_CELL_RATE, 0, NULL}, \
    {"cycles", NULL, GP_CELL_COUNT, 0, NULL}, \
    {"instructions", NULL, GP_CELL_COUNT, 0, NULL}, \
    {"cpi", "CPI", GP_CELL_RATE, 0, NULL}
#define CACHE_COLUMNS \
    {"occupancy_bytes", "in cache", GP_CELL_BYTES, 0, NULL}, \
    {"total_bytes_per_s", "all nodes/s", GP_CELL_BYTES, 0, NULL}, \
    {"local_bytes_per_s", "own node/s", GP_CELL_BYTES, 0, NULL}
// clang-format on

static const struct gp_table_column node_columns[] = {
    GP_HOST_COLUMN, {"node", "ran on", GP_CELL_NUMBER, 0, NULL}, ACCESS_COLUMNS};
static const struct gp_table_column process_columns[] = {GP_PROCESS_COLUMN, ACCESS_COLUMNS};
static const struct gp_table_column thread_columns[] = {
    {"process", "process", GP_CELL_LABEL, 1, NULL},
    {"thread", "thread", GP_CELL_LABEL, 0, NULL},
    ACCESS_COLUMNS};
static const struct gp_table_column chain_columns[] = {
    {"process", "process", GP_CELL_LABEL, 1, NULL}, ACCESS_COLUMNS, GP_CHAIN_COLUMNS};

static void put_accesses(struct gp_table *table, const struct gp_sums *sums) {
    const int64_t *sum = sums->sum;
    gp_cell_number(table, sum[GP_LOCAL_LOADS]);
    gp_cell_number(table, sum[GP_REMOTE_LOADS]);
    gp_cell_ratio(table, sum[GP_REMOTE_LOADS], sum[GP_LOCAL_LOADS], 1);
    gp_cell_number(table, sum[GP_CYCLES]);
    gp_cell_number(table, sum[GP_INSTRUCTIONS]);
    gp_cell_ratio(table, sum[GP_CYCLES], sum[GP_CYCLES] ? sum[GP_INSTRUCTIONS] : 0, 1);
}

static void put_node(struct gp_table *table, const struct gp_locality *locality,
                     const struct gp_sums *sums) {
    gp_cell_host(table, locality->trace, sums->of.host);
    gp_cell_number(table, sums->of.node);
    put_accesses(table, sums);
}

static void put_process(struct gp_table *table, const struct gp_locality *locality,
                        const struct gp_sums *sums) {
    gp_cell_label(table, locality->trace, gp_label_process, sums->of.process);
    put_accesses(table, sums);
}

static void put_thread(struct gp_table *table, const struct gp_locality *locality,
                       const struct gp_sums *sums) {
    gp_cell_label(table, locality->trace, gp_label_process, sums->of.process);
    gp_cell_label(table, locality->trace, gp_label_thread, sums->of.thread);
    put_accesses(table, sums);
}

static void put_chain(struct gp_table *table, const struct gp_locality *locality,
                      const struct gp_sums *sums) {
    put_process(table, locality, sums);
    gp_cells_of_chain(table, locality, sums->of.detail);
}

static const struct gp_table_column load_columns[] = {
    {"process", "process", GP_CELL_LABEL, 2, NULL},
    {"page_node", "page on", GP_CELL_NUMBER, 0, NULL},
    {"samples", "samples", GP_CELL_COUNT, 0, NULL},
    {"mean_cycles", "mean", GP_CELL_RATE, 0, NULL},
    {"max_cycles", "max", GP_CELL_COUNT, 1, NULL},
    {"remote_percent_of_samples", "remote", GP_CELL_PERCENT, 0, NULL},
    {"region", "region", GP_CELL_TEXT, 0, "(unknown)"},
};

static void put_loads(struct gp_table *table, const struct gp_locality *locality,
                      const struct gp_sums *sums) {
    gp_cell_label(table, locality->trace, gp_label_process, sums->of.process);
    gp_cell_number(table, sums->of.home);
    gp_cell_number(table, sums->sum[GP_LOAD_SAMPLES]);
    gp_cell_ratio(table, sums->sum[GP_LATENCY_CYCLES], sums->sum[GP_LOAD_SAMPLES], 1);
    gp_cell_number(table, sums->mark);
    gp_cell_ratio(table, sums->sum[GP_FAR_LOADS], sums->sum[GP_SOURCED_LOADS], 100);
    gp_cell_string(table, locality->trace, sums->of.detail);
}

static const struct gp_table_column process_cache_columns[] = {GP_PROCESS_COLUMN, CACHE_COLUMNS};
static const struct gp_table_column thread_cache_columns[] = {
    GP_PROCESS_COLUMN, {"thread", "thread", GP_CELL_LABEL, 0, "(others)"}, CACHE_COLUMNS};

static void put_cache(struct gp_table *table, const struct gp_sums *sums) {
    gp_cell_number(table, sums->sum[GP_OCCUPANCY]);
    gp_cell_number(table, sums->sum[GP_TOTAL_TRAFFIC]);
    gp_cell_number(table, sums->sum[GP_LOCAL_TRAFFIC]);
}

static void put_process_cache(struct gp_table *table, const struct gp_locality *locality,
                              const struct gp_sums *sums) {
    gp_cell_label(table, locality->trace, gp_label_process, sums->of.process);
    put_cache(table, sums);
}

static void put_thread_cache(struct gp_table *table, const struct gp_locality *locality,
                             const struct gp_sums *sums) {
    gp_cell_label(table, locality->trace, gp_label_process, sums->of.process);
    gp_cell_label(table, locality->trace, gp_label_thread, sums->of.thread);
    put_cache(table, sums);
}

static const struct gp_table_column socket_columns[] = {
    GP_HOST_COLUMN,
    {"socket", "socket", GP_CELL_NUMBER, 0, NULL},
    {"node", "node", GP_CELL_NUMBER, 0, NULL},
    {"read_bytes_per_s", "read/s", GP_CELL_BYTES, 0, NULL},
    {"written_bytes_per_s", "written/s", GP_CELL_BYTES, 0, NULL},
    {"link_bytes_per_s", "to other sockets/s", GP_CELL_BYTES, 0, NULL},
};

static void put_socket(struct gp_table *table, const struct gp_locality *locality,
                       const struct gp_sums *sums) {
    gp_cell_host(table, locality->trace, sums->of.host);
    gp_cell_number(table, sums->of.detail);
    gp_cell_number(table, sums->of.node);
    gp_cell_number(table, sums->sum[GP_READ_TRAFFIC]);
    gp_cell_number(table, sums->sum[GP_WRITTEN_TRAFFIC]);
    gp_cell_number(table, sums->sum[GP_LINK_TRAFFIC]);
}

const struct gp_sums_view gp_counter_views[] = {
    GP_SUMS_VIEW("accesses_by_node", "Loads from memory, by node", node_columns, node_accesses,
                 put_node, GP_REMOTE_LOADS, false),
    GP_SUMS_VIEW("accesses_by_process", "Loads from memory, by process", process_columns,
                 process_accesses, put_process, GP_REMOTE_LOADS, false),
    GP_SUMS_VIEW("accesses_by_thread", "Loads from memory, by thread", thread_columns,
                 thread_accesses, put_thread, GP_REMOTE_LOADS, false),
    GP_SUMS_VIEW("accesses_by_stack", "Loads from memory, by call chain", chain_columns,
                 chain_accesses, put_chain, GP_REMOTE_LOADS, true),
    GP_SUMS_VIEW("latency", "Sampled slow loads, in cycles", load_columns, loads, put_loads,
                 GP_LATENCY_CYCLES, false),
    GP_SUMS_VIEW("cache_by_process", "Last-level cache and memory traffic, by process",
                 process_cache_columns, process_traffic, put_process_cache, GP_TOTAL_TRAFFIC,
                 false),
    GP_SUMS_VIEW("cache_by_thread", "Last-level cache and memory traffic, by thread",
                 thread_cache_columns, thread_traffic, put_thread_cache, GP_TOTAL_TRAFFIC, true),
    GP_SUMS_VIEW("bandwidth", "Memory traffic of the whole machine", socket_columns, socket_traffic,
                 put_socket, GP_READ_TRAFFIC, false),
    {0},
};
