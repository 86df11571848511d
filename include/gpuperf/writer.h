// Writes a trace. Rows may come in any order; the writer gathers them by kind and process, and
// writes definitions before the rows that refer to them. One thread at a time may use a writer.
//
// Adding a row cannot fail. When the disk or the size limit is reached the writer is "full": it
// counts the rows of processes in place of writing them, and spends the room it has kept back on
// definitions and notes, those that say so first. The caller adds a loss or a notice.
#ifndef GPUPERF_WRITER_H
#define GPUPERF_WRITER_H

#include "gpuperf/catalogue.h"
#include "gpuperf/error.h"
#include "gpuperf/schema.h"

#define GP_SMALLEST_SIZE_LIMIT (128 << 10)

struct gp_writer;

struct gp_writer_totals {
    int64_t bytes;
    int64_t written[GP_KIND_COUNT];
    int64_t dropped[GP_KIND_COUNT];
    int full_errno; // Why the writer is full, or 0. EFBIG stands for any size limit.
};

// Starts a trace on an empty file, which the caller closes. `size_limit` is 0 for none. With an
// `fd` of -1 there is no file, and only a listener gets the chunks.
struct gp_writer *gp_writer_create(int fd, int64_t size_limit, struct gp_error *error);

// Lets readers tell, until the file is closed, that more is to come.
void gp_mark_being_written(int fd);

// The id of a text, which is cut at GP_LONGEST_STRING. NULL gives GP_NULL.
int64_t gp_writer_text(struct gp_writer *writer, const char *text);
int64_t gp_writer_bytes(struct gp_writer *writer, const char *bytes, size_t size);
// For what may never repeat: the id lasts as long as gpuperf/catalogue.h says of a lease.
int64_t gp_writer_lease_bytes(struct gp_writer *writer, const char *bytes, size_t size);
int64_t gp_writer_lease_text(struct gp_writer *writer, const char *text);
// The id of a text that the trace already has, or GP_NULL.
int64_t gp_writer_find_bytes(const struct gp_writer *writer, const char *bytes, size_t size);

// Each takes a pointer to a row struct, such as &GP_ROW(thread, .process = process, .tid = tid).

// Adds a definition and returns its id, which it also stores in the row. If its keys equal those
// of an earlier one, it is that one.
#define gp_define(writer, row) gp_writer_define(writer, GP_KIND_OF(*(row)), row)
#define gp_lease(writer, row) gp_writer_lease(writer, GP_KIND_OF(*(row)), row)
// Adds a note, or updates the known fields of the definition whose id the row holds.
#define gp_note(writer, row) gp_writer_add(writer, GP_KIND_OF(*(row)), GP_NULL, row)
// Adds a row that belongs to a process.
#define gp_write(writer, process, row) gp_writer_add(writer, GP_KIND_OF(*(row)), process, row)

int64_t gp_writer_define(struct gp_writer *writer, enum gp_kind kind, void *row);
int64_t gp_writer_lease(struct gp_writer *writer, enum gp_kind kind, void *row);
void gp_writer_add(struct gp_writer *writer, enum gp_kind kind, int64_t process, const void *row);

// Is shown rows that are not in a writer.
typedef void gp_row_reader(void *context, enum gp_kind kind, int64_t process, const void *row);

// Writes every row that is waiting, so that it survives this process.
void gp_writer_flush(struct gp_writer *writer);

// Applies to the rows of processes that are added from here on. A change flushes the writer.
void gp_writer_set_standing(struct gp_writer *writer, enum gp_standing standing);

const struct gp_writer_totals *gp_writer_totals(const struct gp_writer *writer);
// Only its marks and leases may be changed. Sweep it only just after a flush.
struct gp_catalogue *gp_writer_catalogue(struct gp_writer *writer);

// A chunk as it leaves the writer, whether or not the file had room for it.
struct gp_written {
    struct gp_chunk_row summary; // For definitions and notes, only its kind and rows.
    const int64_t *rows;         // In the order they were added.
    const unsigned char *packed; // For the rows of a process: the same, compressed.
    size_t packed_size;
};

// The listener must add nothing to this writer.
typedef void gp_chunk_listener(void *context, const struct gp_written *chunk);
void gp_writer_listen(struct gp_writer *writer, gp_chunk_listener *listener, void *context);
// The rows of a chunk that this writer packed, in order of start. The caller frees them.
int64_t *gp_writer_unpack(struct gp_writer *writer, const unsigned char *packed);

// Flushes, then writes the index and the trailer. Fails if the writer is full; what was written is
// still a trace, but it has a trailer only if it holds a loss or a notice from after that.
bool gp_writer_finish(struct gp_writer *writer, struct gp_error *error);
void gp_writer_free(struct gp_writer *writer);

#endif
