// Writes a stream to a descriptor, and compresses it if asked, on a thread of its own: that takes
// about as long as making the bytes does.
#ifndef GPUPERF_EXPORT_SPOOL_H
#define GPUPERF_EXPORT_SPOOL_H

#include "output/output.h"

struct gp_spool;

// Borrows `fd`. Returns NULL with errno set if it fails.
struct gp_spool *gp_spool_open(int fd, bool compresses);
// Where the bytes go. Its `failure` is set a few blocks after the one that met it.
struct gp_output *gp_spool_output(struct gp_spool *spool);
// Waits until everything is written. Returns 0, or the first errno.
int gp_spool_close(struct gp_spool *spool);

#endif
