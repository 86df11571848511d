// Numbers definitions, giving those with equal keys one id.
#include "identity.h"

int64_t gp_identify(struct gp_identities *identities, enum gp_kind kind, const int64_t *row) {
    int64_t keys[GP_MOST_FIELDS];
    size_t key_count = 0;
    bool any_is_known = false;
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        if (gp_kinds[kind].fields[field].role == GP_ROLE_KEY) {
            keys[key_count++] = row[field];
            any_is_known |= row[field] != GP_NULL;
        }
    }
    if (!any_is_known) {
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
