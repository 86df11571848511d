// The output's full buffer is exchanged for one that the second thread has written out.
#include "export/spool.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "gpuperf/memory.h"
#include "relay.h"

struct gp_spool {
    int fd;
    gzFile compressor; // Or NULL.
    struct gp_output output;
    struct gp_relay relay;
    struct gp_output slots[GP_RELAY_SLOTS];
    int failure; // The second thread's, until it closes the relay.
};

static int write_now(const struct gp_spool *spool, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)bytes + done;
        errno = 0;
        ssize_t written = spool->compressor ? gzwrite(spool->compressor, rest, size - done)
                                            : write(spool->fd, rest, size - done);
        if (written > 0) {
            done += written;
        } else if (errno != EINTR) {
            return errno ? errno : EIO;
        }
    }
    return 0;
}

static void *write_slots(void *context) {
    struct gp_spool *spool = context;
    for (int slot; !spool->failure && (slot = gp_relay_take(&spool->relay)) >= 0;) {
        spool->failure = write_now(spool, spool->slots[slot].start, spool->slots[slot].size);
    }
    gp_relay_close(&spool->relay);
    return NULL;
}

static int hand_over(void *context, const char *bytes, size_t size) {
    struct gp_spool *spool = context;
    if (!spool->relay.is_running) {
        return write_now(spool, bytes, size);
    }
    int slot = gp_relay_claim(&spool->relay);
    if (slot < 0) {
        return spool->failure;
    }
    struct gp_output written = spool->slots[slot];
    spool->slots[slot] = spool->output;
    spool->output = written.start ? written : gp_output_to_sink(hand_over, spool);
    gp_relay_publish(&spool->relay);
    return 0;
}

struct gp_spool *gp_spool_open(int fd, bool compresses) {
    // The fastest level: traces repeat themselves so much that the others gain little.
    gzFile compressor = compresses ? gzdopen(dup(fd), "wb1") : NULL;
    if (compresses && !compressor) {
        return NULL;
    }
    struct gp_spool *spool = gp_allocate(1, sizeof *spool);
    spool->fd = fd;
    spool->compressor = compressor;
    spool->output = gp_output_to_sink(hand_over, spool);
    gp_relay_start(&spool->relay, write_slots, spool);
    return spool;
}

struct gp_output *gp_spool_output(struct gp_spool *spool) {
    return &spool->output;
}

int gp_spool_close(struct gp_spool *spool) {
    int failure = gp_output_close(&spool->output);
    gp_relay_finish(&spool->relay);
    failure = failure ? failure : spool->failure;
    if (spool->compressor && gzclose(spool->compressor) != Z_OK && !failure) {
        failure = errno ? errno : EIO;
    }
    for (int slot = 0; slot < GP_RELAY_SLOTS; slot++) {
        free(spool->slots[slot].start);
    }
    free(spool);
    return failure;
}
