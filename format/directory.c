// Finds a file's chunks, and recovers what it can of a file that is cut or damaged.
#include "directory.h"

#include <errno.h>
#include <sys/stat.h>

#include "gpuperf/trace.h"

#define SEARCH_WINDOW 4096

bool gp_is_trace(int fd) {
    char magic[GP_FILE_MAGIC_SIZE];
    return gp_read_at(fd, magic, sizeof magic, 0) &&
           memcmp(magic, GP_FILE_MAGIC, sizeof magic) == 0;
}

static bool read_header(struct gp_directory *directory, int fd, const char *name,
                        struct gp_error *error) {
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return gp_fail(error, "cannot read %s: %s", name, strerror(errno));
    }
    directory->file_size = status.st_size;
    if (!gp_is_trace(fd)) {
        return gp_fail(error, "%s is not a gpuperf trace: %s", name,
                       status.st_size ? "it does not begin as one does" : "it is empty");
    }
    unsigned char bytes[GP_FILE_HEADER_SIZE];
    struct gp_file_header header;
    if (!gp_read_at(fd, bytes, sizeof bytes, 0)) {
        return gp_fail(error, "%s is cut short inside its header, and holds no data", name);
    }
    if (!gp_get_file_header(bytes, &header)) {
        return gp_fail(error, "%s has a damaged header, so its data cannot be checked", name);
    }
    if (header.version != GP_FORMAT_VERSION) {
        return gp_fail(error,
                       "%s is in format version %u, and this gpuperf reads version %d; "
                       "use a newer gpuperf",
                       name, header.version, GP_FORMAT_VERSION);
    }
    directory->seed = header.seed;
    return true;
}

bool gp_check_header(int fd, const char *name, struct gp_error *error) {
    return read_header(&(struct gp_directory){0}, fd, name, error);
}

// Entries must lie in order and apart, which also bounds their number by the file's size.
static bool add_index_rows(struct gp_directory *directory, const struct gp_chunk_row *rows,
                           size_t count, int64_t index_offset) {
    for (const struct gp_chunk_row *row = rows; row < rows + count; row++) {
        size_t known = directory->chunks.count;
        bool is_in_order =
            known ? row->offset >= directory->chunks.items[known - 1].offset + GP_CHUNK_HEADER_SIZE
                  : row->offset == GP_FILE_HEADER_SIZE;
        if (!is_in_order || row->offset >= index_offset || row->kind <= GP_CHUNK ||
            !gp_summary_is_sound(row)) {
            return false;
        }
        GP_PUSH(directory->chunks, *row);
    }
    return true;
}

static bool read_index(struct gp_directory *directory, int fd, int64_t index_offset, int64_t end) {
    struct gp_open_chunk chunk = {0};
    struct gp_codec codec = {0};
    int64_t at = index_offset;
    bool ok = at >= GP_FILE_HEADER_SIZE && at < end;
    while (ok && at < end) {
        ok =
            gp_chunk_open(&chunk, fd, at, directory->seed) && chunk.header.summary.kind == GP_CHUNK;
        int64_t *rows = ok ? gp_chunk_decode_rows(&chunk, &codec, NULL) : NULL;
        ok = rows && add_index_rows(directory, (const struct gp_chunk_row *)rows,
                                    chunk.header.summary.rows, index_offset);
        free(rows);
        at += GP_CHUNK_HEADER_SIZE + (int64_t)chunk.header.body_size;
    }
    free(chunk.body.bytes);
    gp_codec_free(&codec);
    return ok && at == end;
}

// The offset of the next magic number at or after `at`, or `end`.
static int64_t find_magic(int fd, int64_t at, int64_t end) {
    char window[SEARCH_WINDOW];
    while (end - at >= GP_CHUNK_HEADER_SIZE) {
        size_t size = GP_MIN((size_t)(end - at), sizeof window);
        const char *found = gp_read_at(fd, window, size, at)
                                ? memmem(window, size, GP_CHUNK_MAGIC, GP_CHUNK_MAGIC_SIZE)
                                : NULL;
        if (found) {
            return at + (found - window);
        }
        at += (int64_t)size - (GP_CHUNK_MAGIC_SIZE - 1);
    }
    return end;
}

// Rows end where the index begins. Any after it are a second copy, and would count twice.
static void scan(struct gp_directory *directory, int fd, int64_t end) {
    directory->chunks.count = 0;
    bool is_past_rows = false;
    for (int64_t at = GP_FILE_HEADER_SIZE; at < end;) {
        unsigned char bytes[GP_CHUNK_HEADER_SIZE];
        struct gp_chunk_header header;
        if (gp_read_at(fd, bytes, sizeof bytes, at) &&
            gp_get_chunk_header(bytes, &header, directory->seed) &&
            GP_CHUNK_HEADER_SIZE + header.body_size <= end - at) {
            header.summary.offset = at;
            if (header.summary.kind == GP_CHUNK) {
                is_past_rows = true;
            } else if (is_past_rows) {
                directory->skipped_bytes += GP_CHUNK_HEADER_SIZE + header.body_size;
            } else {
                GP_PUSH(directory->chunks, header.summary);
            }
            at += GP_CHUNK_HEADER_SIZE + header.body_size;
        } else {
            int64_t next = find_magic(fd, at + 1, end);
            directory->skipped_bytes += next - at;
            at = next;
        }
    }
}

static int compare_offset(const void *offset, const void *entry) {
    return GP_COMPARE(*(const int64_t *)offset, ((const struct gp_chunk_row *)entry)->offset);
}

const struct gp_chunk_row *gp_directory_find(const struct gp_directory *directory, int64_t offset) {
    return bsearch(&offset, directory->chunks.items, directory->chunks.count,
                   sizeof *directory->chunks.items, compare_offset);
}

bool gp_directory_read(struct gp_directory *directory, int fd, const char *name,
                       struct gp_error *error) {
    *directory = (struct gp_directory){0};
    if (!read_header(directory, fd, name, error)) {
        return false;
    }
    unsigned char trailer[GP_TRAILER_SIZE];
    int64_t index_offset = 0;
    int64_t end = directory->file_size - GP_TRAILER_SIZE;
    directory->is_closed = end >= GP_FILE_HEADER_SIZE &&
                           gp_read_at(fd, trailer, sizeof trailer, end) &&
                           gp_get_trailer(trailer, &index_offset, directory->seed);
    if (!directory->is_closed) {
        scan(directory, fd, directory->file_size);
    } else if (!read_index(directory, fd, index_offset, end)) {
        scan(directory, fd, end);
        // Whole chunks may be missing from the middle, which a scan cannot see.
        directory->is_closed = directory->skipped_bytes > 0;
    }
    return true;
}
