// Finds entries by content through a hash, and by id through their order.
#include "gpuperf/catalogue.h"

#include "identity.h"
#include "layout.h"

// An entry's share of its shelf's array and map, and the allocator's own.
#define OVERHEAD_BYTES 80
#define RECENT_IDS 256

// What makes an entry the same as another.
struct key {
    const void *bytes; // NULL if nothing does.
    size_t size;
};

static struct key key_of(enum gp_kind kind, const void *content, size_t size, int64_t *scratch) {
    if (kind == GP_STRING) {
        return (struct key){content, size};
    }
    size_t count = gp_keys_of(kind, content, scratch);
    return (struct key){count ? scratch : NULL, count * sizeof *scratch};
}

static int64_t weight_of(const struct gp_entry *entry) {
    return (int64_t)sizeof *entry + entry->size + OVERHEAD_BYTES;
}

static int compare_id(const void *id, const void *entry) {
    return GP_COMPARE(*(const int64_t *)id, (*(struct gp_entry *const *)entry)->id);
}

struct gp_entry *gp_catalogue_entry(const struct gp_catalogue *catalogue, enum gp_kind kind,
                                    int64_t id) {
    const struct gp_shelf *shelf = &catalogue->shelves[kind];
    size_t count = shelf->entries.count;
    if (id < 0 || id >= shelf->next_id || !count) {
        return NULL;
    }
    // Sweeps leave their holes in the middle, so the oldest and the newest need no search.
    const size_t guesses[] = {id, count - (shelf->next_id - id)};
    for (size_t i = 0; i < GP_COUNT_OF(guesses); i++) {
        if (guesses[i] < count && shelf->entries.items[guesses[i]]->id == id) {
            return shelf->entries.items[guesses[i]];
        }
    }
    struct gp_entry **found = bsearch(&id, shelf->entries.items, count, sizeof(void *), compare_id);
    return found ? *found : NULL;
}

// The entry, or NULL with `*hash` set to where it belongs. Keys that collide take the next hashes.
static struct gp_entry *look_up(const struct gp_catalogue *catalogue, enum gp_kind kind,
                                struct key key, uint64_t *hash) {
    for (*hash = gp_checksum(key.bytes, key.size, 0);; ++*hash) {
        int64_t id = gp_map_get(&catalogue->shelves[kind].ids_by_key, (int64_t)*hash, GP_NULL);
        struct gp_entry *entry = gp_catalogue_entry(catalogue, kind, id);
        if (!entry) {
            return NULL;
        }
        int64_t scratch[GP_MOST_FIELDS];
        struct key other = key_of(kind, entry->content, entry->size, scratch);
        if (other.bytes && other.size == key.size && !memcmp(other.bytes, key.bytes, key.size)) {
            return entry;
        }
    }
}

int64_t gp_catalogue_find_text(const struct gp_catalogue *catalogue, const char *bytes,
                               size_t size) {
    uint64_t hash;
    const struct gp_entry *entry =
        look_up(catalogue, GP_STRING, (struct key){bytes ? bytes : "", size}, &hash);
    return entry ? entry->id : GP_NULL;
}

int64_t gp_catalogue_add(struct gp_catalogue *catalogue, enum gp_kind kind, const void *content,
                         size_t size, bool is_leased) {
    int64_t scratch[GP_MOST_FIELDS];
    content = content ? content : ""; // An empty text may have no bytes at all.
    struct key key = key_of(kind, content, size, scratch);
    uint64_t hash = 0;
    struct gp_entry *entry = key.bytes ? look_up(catalogue, kind, key, &hash) : NULL;
    if (entry) {
        entry->is_leased &= is_leased;
        return entry->id;
    }
    struct gp_shelf *shelf = &catalogue->shelves[kind];
    entry = gp_allocate(1, sizeof *entry + size + 1);
    *entry = (struct gp_entry){shelf->next_id++, catalogue->now_ns, hash, size, is_leased};
    memcpy(entry->content, content, size);
    if (kind != GP_STRING) {
        entry->content[0] = entry->id;
    }
    GP_PUSH(shelf->entries, entry);
    if (key.bytes) {
        gp_map_set(&shelf->ids_by_key, (int64_t)hash, entry->id);
    }
    catalogue->bytes += weight_of(entry);
    catalogue->bytes_ever_leased += is_leased ? weight_of(entry) : 0;
    return entry->id;
}

void gp_catalogue_update(struct gp_catalogue *catalogue, enum gp_kind kind, const int64_t *row) {
    struct gp_entry *entry = gp_catalogue_entry(catalogue, kind, row[0]);
    if (entry) {
        gp_update_definition(kind, entry->content, row);
    }
}

static void use_entry(struct gp_catalogue *catalogue, enum gp_kind kind, int64_t id,
                      int64_t time_ns) {
    struct gp_entry *entry = gp_catalogue_entry(catalogue, kind, id);
    if (entry) {
        entry->used_ns = GP_MAX(entry->used_ns, time_ns);
    }
}

// A column holds few different ids, so most are passed over as seen just before.
static void use_column(struct gp_catalogue *catalogue, enum gp_kind kind, const int64_t *ids,
                       size_t count, size_t stride, int64_t time_ns) {
    int64_t recent[RECENT_IDS];
    memset(recent, -1, sizeof recent);
    for (size_t row = 0; row < count; row++) {
        int64_t id = ids[row * stride];
        if (recent[(uint64_t)id % RECENT_IDS] != id) {
            recent[(uint64_t)id % RECENT_IDS] = id;
            use_entry(catalogue, kind, id, time_ns);
        }
    }
}

void gp_catalogue_use(struct gp_catalogue *catalogue, enum gp_kind kind, const void *rows,
                      size_t count, int64_t time_ns) {
    const struct gp_kind_info *info = &gp_kinds[kind];
    for (int field = 0; field < info->field_count; field++) {
        enum gp_type type = info->fields[field].type;
        const int64_t *ids = (const int64_t *)rows + field;
        if (gp_is_reference(type) && count == 1) {
            use_entry(catalogue, gp_types[type].refers_to, *ids, time_ns);
        } else if (gp_is_reference(type)) {
            use_column(catalogue, gp_types[type].refers_to, ids, count, info->field_count, time_ns);
        }
    }
}

static bool stays(const struct gp_entry *entry, int64_t since_ns) {
    return !entry->is_leased || entry->used_ns >= since_ns;
}

static void sweep_shelf(struct gp_catalogue *catalogue, struct gp_shelf *shelf, int64_t since_ns) {
    size_t kept = 0;
    for (size_t i = 0; i < shelf->entries.count; i++) {
        struct gp_entry *entry = shelf->entries.items[i];
        if (stays(entry, since_ns)) {
            shelf->entries.items[kept++] = entry;
        } else {
            gp_map_remove(&shelf->ids_by_key, (int64_t)entry->key);
            catalogue->bytes -= weight_of(entry);
            free(entry);
        }
    }
    shelf->entries.count = kept;
}

// A definition refers only to what comes before it, so one pass backwards finds all that is needed.
void gp_catalogue_sweep(struct gp_catalogue *catalogue, int64_t since_ns) {
    for (int kind = GP_KIND_COUNT; kind-- > GP_STRING;) {
        struct gp_shelf *shelf = &catalogue->shelves[kind];
        for (size_t i = shelf->entries.count; kind != GP_STRING && i-- > 0;) {
            if (stays(shelf->entries.items[i], since_ns)) {
                gp_catalogue_use(catalogue, kind, shelf->entries.items[i]->content, 1, since_ns);
            }
        }
        sweep_shelf(catalogue, shelf, since_ns);
    }
}

static void prune(const struct gp_catalogue *catalogue, enum gp_kind kind, struct gp_map *map,
                  bool keys_are_ids) {
    struct gp_map kept = {0};
    for (size_t i = 0; i < map->capacity; i++) {
        const struct gp_map_slot *slot = &map->slots[i];
        if (slot->used &&
            gp_catalogue_entry(catalogue, kind, keys_are_ids ? slot->key : slot->value)) {
            gp_map_set(&kept, slot->key, slot->value);
        }
    }
    gp_map_free(map);
    *map = kept;
}

void gp_catalogue_prune_keys(const struct gp_catalogue *catalogue, enum gp_kind kind,
                             struct gp_map *map) {
    prune(catalogue, kind, map, true);
}

void gp_catalogue_prune_values(const struct gp_catalogue *catalogue, enum gp_kind kind,
                               struct gp_map *map) {
    prune(catalogue, kind, map, false);
}

void gp_catalogue_free(struct gp_catalogue *catalogue) {
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        struct gp_shelf *shelf = &catalogue->shelves[kind];
        for (size_t i = 0; i < shelf->entries.count; i++) {
            free(shelf->entries.items[i]);
        }
        free(shelf->entries.items);
        gp_map_free(&shelf->ids_by_key);
    }
}
