// When two definitions are the same thing: the rule that the writer applies within a trace, and
// the reader across traces.
#ifndef GPUPERF_FORMAT_IDENTITY_H
#define GPUPERF_FORMAT_IDENTITY_H

#include "gpuperf/map.h"
#include "gpuperf/schema.h"

// The definitions of one kind. All zeros is none.
struct gp_identities {
    int64_t count;
    struct gp_interner keys;
    GP_ARRAY(int64_t) id_of_key;
};

// Copies the row's keys and counts them; 0 if none of them is known.
size_t gp_keys_of(enum gp_kind kind, const int64_t *row, int64_t *keys);
// Sets the fields that the update knows. Keys stay: other definitions may have merged by them.
void gp_update_definition(enum gp_kind kind, int64_t *known, const int64_t *update);

// The id of the earlier definition with the same keys, or else the next unused id.
int64_t gp_identify(struct gp_identities *identities, enum gp_kind kind, const int64_t *row);
void gp_identities_free(struct gp_identities *identities);

#endif
