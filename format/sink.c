// Appends chunks to the trace file, and ends it with an index.
#include "sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define ROOM_PER_INDEX_ROW 48
#define CLAIM_STEP (1 << 20)

static int append(struct gp_sink *sink, const unsigned char *bytes, size_t size) {
    if (sink->is_torn) {
        return EIO;
    }
    if (sink->size + (int64_t)size > sink->size_limit) {
        return EFBIG;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = write(sink->fd, bytes + done, size - done);
        if (count >= 0) {
            done += count;
        } else if (errno != EINTR) {
            int cause = errno;
            sink->is_torn = done && (ftruncate(sink->fd, sink->size) != 0 ||
                                     lseek(sink->fd, sink->size, SEEK_SET) < 0);
            return cause;
        }
    }
    sink->size += (int64_t)size;
    return 0;
}

static int allocate_up_to(const struct gp_sink *sink, int64_t end) {
    int64_t size = end - sink->size;
    return TEMP_FAILURE_RETRY(fallocate(sink->fd, FALLOC_FL_KEEP_SIZE, sink->size, size));
}

// Makes the disk up to `end` ours, where the file system can, without changing the file's size.
static int claim(struct gp_sink *sink, int64_t end) {
    const int64_t attempts[] = {end + CLAIM_STEP, end};
    for (size_t i = 0; i < GP_COUNT_OF(attempts) && end > sink->claimed; i++) {
        int64_t wanted = GP_MIN(attempts[i], sink->size_limit);
        if (allocate_up_to(sink, wanted) == 0) {
            sink->claimed = wanted;
        } else if (errno != ENOSPC && errno != EDQUOT) {
            sink->claimed = INT64_MAX;
        }
    }
    return end > sink->claimed ? errno : 0;
}

int gp_sink_start(struct gp_sink *sink, int fd, int64_t size_limit, uint64_t seed) {
    *sink = (struct gp_sink){.fd = fd, .size_limit = size_limit ? size_limit : INT64_MAX};
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)sink->size_limit) {
        sink->size_limit = (int64_t)limit.rlim_cur;
    }
    unsigned char header[GP_FILE_HEADER_SIZE];
    gp_put_file_header(header, &(struct gp_file_header){GP_FORMAT_VERSION, seed});
    return append(sink, header, sizeof header);
}

int gp_sink_append(struct gp_sink *sink, const struct gp_buffer *chunk, struct gp_chunk_row summary,
                   enum gp_room kept_back) {
    size_t index_size = ROOM_PER_INDEX_ROW * (sink->index.count + 1);
    int64_t end = sink->size + (int64_t)(chunk->size + kept_back + index_size);
    int cause = end > sink->size_limit ? EFBIG : claim(sink, end);
    summary.offset = sink->size;
    cause = cause ? cause : append(sink, chunk->bytes, chunk->size);
    if (!cause) {
        GP_PUSH(sink->index, summary);
    }
    return cause;
}

int gp_sink_finish(struct gp_sink *sink, struct gp_chunk_builder *builder) {
    unsigned char trailer[GP_TRAILER_SIZE];
    gp_put_trailer(trailer, sink->size, builder->seed);
    int cause = 0;
    for (size_t done = 0; !cause && done < sink->index.count; done += GP_CHUNK_ROWS) {
        struct gp_chunk_input input = {
            .kind = GP_CHUNK,
            .process = GP_NULL,
            .rows = (const int64_t *)(sink->index.items + done),
            .row_count = GP_MIN(sink->index.count - done, GP_CHUNK_ROWS),
        };
        gp_chunk_build(builder, &input);
        cause = append(sink, builder->bytes.bytes, builder->bytes.size);
    }
    cause = cause ? cause : append(sink, trailer, sizeof trailer);
    // Gives back the disk that was claimed and not used.
    if (sink->claimed > sink->size && sink->claimed < INT64_MAX && !cause &&
        ftruncate(sink->fd, sink->size) != 0) {
        cause = errno;
    }
    return cause;
}
