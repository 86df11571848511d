// Everything that a selection says about memory locality, summed up.
#ifndef GPUPERF_REPORT_NUMA_LOCALITY_H
#define GPUPERF_REPORT_NUMA_LOCALITY_H

#include "chains.h"
#include "gpuperf/selection.h"
#include "tally.h"

// What the sums of each sort of table are.
enum {
    GP_CPU_NS,
    GP_PAGE_BYTES,
    GP_FILE_BYTES, // Of the pages, those of files, which processes share.
    GP_PINNED_BYTES,
    GP_SURVEYS, // Not 0 if the process's pages were surveyed.
    GP_PINNED_SURVEYS,
};
enum {
    GP_BUFFER_BYTES,
    GP_BUFFER_COUNT
};
enum {
    GP_FAULTS,
    GP_FAULT_SAMPLES
};
enum {
    GP_LOCAL_LOADS,
    GP_REMOTE_LOADS,
    GP_CYCLES,
    GP_INSTRUCTIONS
};
enum {
    GP_LATENCY_CYCLES,
    GP_LOAD_SAMPLES,
    GP_SOURCED_LOADS,
    GP_FAR_LOADS
};
enum {
    GP_OCCUPANCY,
    GP_TOTAL_TRAFFIC,
    GP_LOCAL_TRAFFIC,
    GP_READ_TRAFFIC,
    GP_WRITTEN_TRAFFIC,
    GP_LINK_TRAFFIC,
};

// Which of a process's surveys of its pages counts.
enum gp_survey_choice {
    GP_LARGEST_SURVEY,
    GP_LATEST_SURVEY
};

struct gp_locality {
    const struct gp_selection *selection;
    const struct gp_trace *trace;
    struct gp_chain_texts chains;
    // Placement. A process's mark is its policy, and a thread's the CPUs that it may use.
    struct gp_sums_table nodes;         // By host and node.
    struct gp_sums_table processes;     // By process.
    struct gp_sums_table process_nodes; // By process and node.
    struct gp_sums_table threads;       // By process and thread.
    struct gp_sums_table thread_nodes;  // By process, thread and node.
    struct gp_sums_table buffers;       // By process, node, GPU's node as home, and site.
    struct gp_sums_table touches;       // By process, node, home and chain.
    // Accesses.
    struct gp_sums_table node_accesses;
    struct gp_sums_table process_accesses;
    struct gp_sums_table thread_accesses;
    struct gp_sums_table chain_accesses; // By process and chain.
    struct gp_sums_table loads;          // By process, home and region. The mark is the slowest.
    // Traffic. These sums are means: bytes, or bytes a second; or GP_NULL.
    struct gp_sums_table process_traffic;
    struct gp_sums_table thread_traffic;
    struct gp_sums_table socket_traffic; // By host, node, and socket as the detail.
};

// Reads only the tables of placement, less the touches.
struct gp_locality gp_placement_of(const struct gp_selection *selection,
                                   enum gp_survey_choice choice);
struct gp_locality gp_locality_of(const struct gp_selection *selection,
                                  enum gp_survey_choice choice);
void gp_locality_free(struct gp_locality *locality);

// The rest is for the files that fill it in.

struct gp_view;
typedef void gp_chunk_reader(struct gp_locality *locality, struct gp_view *view, void *context);
// On this thread, since these kinds have few rows.
void gp_read_kind(struct gp_locality *locality, enum gp_kind kind, gp_chunk_reader *read,
                  void *context);
void gp_read_samples(struct gp_locality *locality);
void gp_read_traffic(struct gp_locality *locality);

#endif
