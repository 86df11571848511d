// The texts and definitions that a writer has given ids to, with their latest content.
//
// An entry is kept for ever, unless it was leased. A leased one goes at the first sweep that finds
// it unused, so a program whose names never repeat needs no more memory as it runs on. Ids are
// never given twice: one that was swept stands for nothing, and so reads as unknown.
#ifndef GPUPERF_CATALOGUE_H
#define GPUPERF_CATALOGUE_H

#include "gpuperf/map.h"
#include "gpuperf/schema.h"

struct gp_entry {
    int64_t id;
    int64_t used_ns;
    uint64_t key; // The hash by which an equal one finds it.
    uint32_t size;
    bool is_leased;
    int64_t content[]; // The row, or the bytes of a text.
};

// The entries of one kind.
struct gp_shelf {
    GP_ARRAY(struct gp_entry *) entries; // In order of id.
    struct gp_map ids_by_key;
    int64_t next_id;
};

// All zeros is an empty one.
struct gp_catalogue {
    struct gp_shelf shelves[GP_KIND_COUNT];
    int64_t bytes; // About how much memory it takes.
    int64_t bytes_ever_leased;
    int64_t
        now_ns; // A new entry counts as used until then, since its first row may be slow to come.
};

// The id of an equal text or of a row with equal keys, or else the shelf's next.
int64_t gp_catalogue_add(struct gp_catalogue *catalogue, enum gp_kind kind, const void *content,
                         size_t size, bool is_leased);
// Sets the fields that the row knows, but for keys, in the definition whose id it holds.
void gp_catalogue_update(struct gp_catalogue *catalogue, enum gp_kind kind, const int64_t *row);
// GP_NULL if there is none.
int64_t gp_catalogue_find_text(const struct gp_catalogue *catalogue, const char *bytes,
                               size_t size);
// NULL if there is none.
struct gp_entry *gp_catalogue_entry(const struct gp_catalogue *catalogue, enum gp_kind kind,
                                    int64_t id);

// Marks all that the rows refer to as used until that time.
void gp_catalogue_use(struct gp_catalogue *catalogue, enum gp_kind kind, const void *rows,
                      size_t count, int64_t time_ns);
// Forgets the leased entries that neither were used since then nor are needed by one that stays.
void gp_catalogue_sweep(struct gp_catalogue *catalogue, int64_t since_ns);
// After a sweep: each removes from a map what has a forgotten id for its key, or for its value.
void gp_catalogue_prune_keys(const struct gp_catalogue *catalogue, enum gp_kind kind,
                             struct gp_map *map);
void gp_catalogue_prune_values(const struct gp_catalogue *catalogue, enum gp_kind kind,
                               struct gp_map *map);

void gp_catalogue_free(struct gp_catalogue *catalogue);

#endif
