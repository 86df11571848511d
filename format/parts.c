// Decides which chunks count when several parts of one recording are read together, so that no row
// counts twice.
#include "reader.h"

// NULL unless the file is exactly one part.
static const struct gp_part_row *part_of(const struct gp_trace *trace, const struct gp_file *file) {
    const gp_id_table *ids = &file->ids[GP_PART];
    const struct gp_part_row *part = GP_GET(trace, part, ids->count == 1 ? ids->items[0] : GP_NULL);
    return part->recording == GP_NULL || part->number < 0 ? NULL : part;
}

// A part that is still being written has no end.
static int64_t end_of(const struct gp_part_row *part) {
    return part->end == GP_NULL ? INT64_MAX : part->end;
}

static bool continues(const struct gp_part_row *later, const struct gp_part_row *earlier) {
    return later->number - 1 == earlier->number && later->start >= earlier->start &&
           later->start <= end_of(earlier);
}

static bool overlaps(const struct gp_part_row *later, const struct gp_part_row *earlier) {
    return later->number > earlier->number && earlier->end != GP_NULL &&
           later->start < earlier->end;
}

static bool place_file(struct gp_trace *trace, struct gp_file *file, struct gp_error *error) {
    const struct gp_part_row *part = part_of(trace, file);
    const struct gp_file *overlapped = NULL;
    for (size_t i = 0; part && i < trace->files.count; i++) {
        struct gp_file *other = &trace->files.items[i];
        const struct gp_part_row *earlier = part_of(trace, other);
        if (other == file || !earlier || earlier->recording != part->recording) {
            continue;
        }
        if (earlier->number == part->number) {
            return gp_fail(error, "%s and %s are the same part of one recording; name only one",
                           file->name, other->name);
        }
        if (continues(part, earlier)) {
            file->has_predecessor = other->has_successor = true;
        } else if (overlaps(part, earlier)) {
            overlapped = other;
        }
    }
    return !overlapped || file->has_predecessor ||
           gp_fail(error,
                   "%s and %s overlap, so their work would count twice; read them one at a time, "
                   "or with the dumps that came between them",
                   overlapped->name, file->name);
}

bool gp_place_parts(struct gp_trace *trace, struct gp_error *error) {
    for (size_t i = 0; i < trace->files.count; i++) {
        if (!place_file(trace, &trace->files.items[i], error)) {
            return false;
        }
    }
    return true;
}

bool gp_is_held_elsewhere(const struct gp_file *file, int64_t standing) {
    return standing == GP_STANDING_OPEN
               ? file->has_successor
               : (standing == GP_STANDING_CARRIED || standing == GP_STANDING_REPEATED) &&
                     file->has_predecessor;
}
