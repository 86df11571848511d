// Gives every slice a track on which it nests. A row of the timeline, such as a thread or a stream,
// has as many lanes as its overlapping slices need, and each lane is a track.
#ifndef GPUPERF_EXPORT_TRACKS_H
#define GPUPERF_EXPORT_TRACKS_H

#include "export/timeline.h"
#include "gpuperf/map.h"

enum gp_row_type {
    GP_ROW_THREAD, // The owner of these is a thread.
    GP_ROW_START_END,
    GP_ROW_EFFECTS,
    GP_ROW_OVERHEAD,
    GP_ROW_CPU,
    GP_ROW_WINDOWS,        // Nothing.
    GP_ROW_STREAM,         // A stream.
    GP_ROW_UNIFIED_MEMORY, // A device.
    GP_ROW_TYPE_COUNT,
};

struct gp_row_key {
    int64_t type;
    int64_t process;
    int64_t owner;  // Or GP_NULL.
    int64_t domain; // Or GP_NULL.
};

struct gp_lane {
    struct gp_track track;
    int32_t process_pid;    // That of the process itself, also for a lane of a GPU.
    size_t number;          // Dense from 0 across all rows.
    GP_ARRAY(int64_t) ends; // Of the slices that are open, the innermost last.
    // When its latest call began. A viewer starts an arrow from the innermost slice, so nothing
    // else may begin here at that moment. The caller sets it.
    int64_t call_start_ns;
};

struct gp_lanes {
    struct gp_row_key key;
    GP_ARRAY(struct gp_lane) lanes;
    size_t next_probe;
};

// Set the first two members, and zero the rest.
struct gp_tracks {
    const struct gp_trace *trace;
    const struct gp_canvas *canvas;
    struct gp_interner row_keys;
    GP_ARRAY(struct gp_lanes) rows;
    size_t latest_rows[GP_ROW_TYPE_COUNT]; // The next slice of a type is mostly in the same row.
    struct gp_map groups;                  // By process and device: the pid.
    struct gp_map taken_ids; // A pid maps to itself until its main thread takes it too, then to 0.
    int32_t made_up_ids;
    size_t lane_count;
};

// Slices must come in the merge's order. The lane is good until the next call.
struct gp_lane *gp_tracks_place(struct gp_tracks *tracks, const struct gp_row_key *key,
                                int64_t start_ns, int64_t end_ns);
int32_t gp_tracks_process_pid(struct gp_tracks *tracks, int64_t process);
// The group of that process's work on that device.
int32_t gp_tracks_gpu_pid(struct gp_tracks *tracks, int64_t process, int64_t device);
void gp_tracks_free(struct gp_tracks *tracks);

#endif
