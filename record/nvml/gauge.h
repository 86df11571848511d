// A process that reads NVML for the recorder, which never waits for it. So an NVML that is slow,
// hangs in the driver or crashes costs the recording only its own figures.
#ifndef GPUPERF_RECORD_NVML_GAUGE_H
#define GPUPERF_RECORD_NVML_GAUGE_H

#include <sys/types.h>

#include "gpus.h"
#include "library.h"

#define GP_GAUGE_NAME "nvml-gauge"

// Goes to the gauge with the first two members set, and comes back filled in.
struct gp_gauge_reading {
    size_t gpu; // The asker's own number for it.
    char uuid[GP_UUID_SIZE];
    bool is_readable; // If not, asking again is of no use.
    char status[256]; // The driver's version, or else why not.
    int64_t time_ns;
    int64_t levels[GP_LEVEL_COUNT];
};

struct gp_gauge {
    pid_t pid;
    int fd;
};

// It loads NVML only when it is first asked.
bool gp_gauge_start(struct gp_gauge *gauge);
// Neither blocks. A gauge that has died just never answers.
void gp_gauge_ask(const struct gp_gauge *gauge, const struct gp_gauge_reading *question);
bool gp_gauge_receive(const struct gp_gauge *gauge, struct gp_gauge_reading *reading);
void gp_gauge_stop(struct gp_gauge *gauge);

#endif
