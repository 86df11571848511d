// Numbers definitions, giving those with equal keys one id.
#include "identity.h"

size_t gp_keys_of(enum gp_kind kind, const int64_t *row, int64_t *keys) {
    size_t key_count = 0;
    bool any_is_known = false;
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        if (gp_kinds[kind].fields[field].role == GP_ROLE_KEY) {
            keys[key_count++] = row[field];
            any_is_known |= row[field] != GP_NULL;
        }
    }
    return any_is_known ? key_count : 0;
}

void gp_update_definition(enum gp_kind kind, int64_t *known, const int64_t *update) {
    for (int field = 1; field < gp_kinds[kind].field_count; field++) {
        if (update[field] != GP_NULL && gp_kinds[kind].fields[field].role != GP_ROLE_KEY) {
            known[field] = update[field];
        }
    }
}

int64_t gp_identify(struct gp_identities *identities, enum gp_kind kind, const int64_t *row) {
    int64_t keys[GP_MOST_FIELDS];
    size_t key_count = gp_keys_of(kind, row, keys);
    if (!key_count) {
        return identities->count++;
    }
    size_t key = gp_intern(&identities->keys, keys, key_count * sizeof *keys);
    if (key == identities->id_of_key.count) {
        GP_PUSH(identities->id_of_key, identities->count++);
    }
    return identities->id_of_key.items[key];
}

void gp_identities_free(struct gp_identities *identities) {
    gp_interner_free(&identities->keys);
    free(identities->id_of_key.items);
}
