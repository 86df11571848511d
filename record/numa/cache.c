// Records last-level cache occupancy and memory bandwidth through resctrl. The CPU can tell only so
// many groups apart, so a process gets one when it first runs, and a thread its own when it is
// busy.
#include "parts.h"
#include "resctrl.h"

// Of the time between two looks, what a thread must have run to be busy.
#define BUSY_PERCENT 25
// What a thread's group is, if it is in none of ours.
#define NO_GROUP 0

static const struct measure {
    const char *file;
    const char *name;
    bool is_level;
} measures[] = {
    {"llc_occupancy", GP_TRAFFIC_OCCUPANCY, true},
    {"mbm_total_bytes", GP_TRAFFIC_TOTAL, false},
    {"mbm_local_bytes", GP_TRAFFIC_LOCAL, false},
};

struct group {
    struct gp_resctrl_group files;
    int64_t key; // A tid; or for the other threads of a process, minus its pid.
    int64_t process;
    int64_t thread;
    int64_t read_ns;
    int64_t readings[GP_COUNT_OF(measures)];
};

struct cache {
    struct gp_numa *numa;
    struct gp_resctrl resctrl;
    GP_ARRAY(struct group) groups;
    struct gp_map members; // The key of the group that each tid was last meant for.
    int64_t next_read_ns;
    bool has_run_out;
    bool has_met_others;
};

static struct group *find_group(struct cache *cache, int64_t key) {
    for (size_t i = 0; i < cache->groups.count; i++) {
        if (cache->groups.items[i].key == key) {
            return &cache->groups.items[i];
        }
    }
    return NULL;
}

// A counter that went back was reset, as AMD's are when too many are in use.
static void read_group(struct cache *cache, struct group *group) {
    struct gp_writer *writer = cache->numa->journal->writer;
    int64_t now_ns = gp_now_ns();
    for (size_t i = 0; i < GP_COUNT_OF(measures); i++) {
        int64_t before = measures[i].is_level ? 0 : group->readings[i];
        int64_t now = group->readings[i] = gp_resctrl_read(&group->files, measures[i].file);
        gp_write(writer, group->process,
                 &GP_ROW(numa_traffic, .start = group->read_ns, .duration = now_ns - group->read_ns,
                         .name = gp_writer_text(writer, measures[i].name), .thread = group->thread,
                         .bytes = before != GP_NULL && now >= before ? now - before : GP_NULL));
    }
    group->read_ns = now_ns;
}

static bool add_group(struct cache *cache, const struct gp_sighting *thread, int64_t key) {
    struct gp_journal *journal = cache->numa->journal;
    struct group group = {.key = key, .read_ns = gp_now_ns()};
    if (!gp_resctrl_make(&cache->resctrl, &group.files)) {
        return false;
    }
    group.process = gp_roster_process(journal, thread->pid);
    group.thread = key > 0 ? gp_roster_thread(journal, group.process, thread->tid) : GP_NULL;
    for (size_t i = 0; i < GP_COUNT_OF(measures); i++) {
        // On AMD it is the first reading that starts the counter.
        gp_resctrl_read(&group.files, measures[i].file);
        group.readings[i] = gp_resctrl_read(&group.files, measures[i].file);
    }
    GP_PUSH(cache->groups, group);
    return true;
}

static void remove_group(struct cache *cache, struct group *group) {
    read_group(cache, group);
    gp_resctrl_remove(&group->files);
    *group = cache->groups.items[--cache->groups.count];
}

static void warn(struct cache *cache, bool *has_warned, const char *message) {
    if (!*has_warned) {
        gp_journal_notice(cache->numa->journal, GP_NULL, GP_NULL, GP_NUMA_NOTICE, false,
                          "NUMA cache: %s", message);
    }
    *has_warned = true;
}

// Threads leave a quarter of the groups to processes that are still to come.
static void make_groups_for(struct cache *cache, const struct gp_sighting *thread) {
    const struct gp_census *census = &cache->numa->census;
    int64_t room = cache->resctrl.most_groups - (int64_t)cache->groups.count;
    bool is_busy = thread->ran_ns * 100 >= (census->looked_ns - census->previous_ns) * BUSY_PERCENT;
    bool is_wanted = is_busy || !cache->numa->host->scope.is_system_wide;
    if (find_group(cache, -thread->pid)) {
        if (is_busy && room > cache->resctrl.most_groups / 4 && !find_group(cache, thread->tid)) {
            add_group(cache, thread, thread->tid);
        }
    } else if (is_wanted && !(room > 0 && add_group(cache, thread, -thread->pid))) {
        warn(cache, &cache->has_run_out,
             "the CPU has too few monitoring ids for every process; record fewer at once");
    }
}

static struct group *group_for(struct cache *cache, const struct gp_sighting *thread) {
    struct group *own = find_group(cache, thread->tid);
    return own ? own : find_group(cache, -thread->pid);
}

// A new thread or process starts in its maker's group, and so must be moved even if it gets none.
static void sort_threads(struct cache *cache) {
    const struct gp_census *census = &cache->numa->census;
    struct gp_map claimed = gp_resctrl_claimed(&cache->resctrl);
    struct gp_map members = {0};
    bool had_groups = cache->groups.count;
    for (size_t i = 0; i < census->threads.count; i++) {
        const struct gp_sighting *thread = &census->threads.items[i];
        if (gp_map_find(&claimed, thread->tid)) {
            warn(cache, &cache->has_met_others,
                 "threads that are in another resctrl group stay there, and are not measured");
        } else if (thread->ran_ns || !cache->numa->host->scope.is_system_wide) {
            make_groups_for(cache, thread);
        }
    }
    for (size_t i = 0; i < census->threads.count; i++) {
        const struct gp_sighting *thread = &census->threads.items[i];
        const struct group *group = group_for(cache, thread);
        int64_t key = group ? group->key : NO_GROUP;
        if (key != gp_map_get(&cache->members, thread->tid, had_groups ? GP_NULL : NO_GROUP) &&
            !gp_map_find(&claimed, thread->tid)) {
            gp_resctrl_move(&cache->resctrl, group ? &group->files : NULL, thread->tid);
        }
        gp_map_set(&members, thread->tid, key);
    }
    gp_map_free(&claimed);
    gp_map_free(&cache->members);
    cache->members = members;
}

static void look(void *state) {
    struct cache *cache = state;
    const struct gp_census *census = &cache->numa->census;
    bool is_due = census->looked_ns >= cache->next_read_ns;
    for (size_t i = cache->groups.count; i--;) {
        struct group *group = &cache->groups.items[i];
        if (!gp_census_has_thread(census, (pid_t)llabs(group->key))) {
            remove_group(cache, group);
        } else if (is_due) {
            read_group(cache, group);
        }
    }
    if (is_due) {
        cache->next_read_ns = census->looked_ns + GP_TRAFFIC_PERIOD_NS;
    }
    sort_threads(cache);
}

// Between windows the ids are better left to others.
static void set_paused(void *state, bool is_paused) {
    struct cache *cache = state;
    while (is_paused && cache->groups.count) {
        remove_group(cache, cache->groups.items);
    }
    gp_map_free(&cache->members);
}

static void *open_cache(struct gp_numa *numa, struct gp_error *error) {
    struct gp_resctrl resctrl;
    if (!gp_resctrl_open(&resctrl, error)) {
        return NULL;
    }
    struct cache *cache = gp_allocate(1, sizeof *cache);
    *cache = (struct cache){.numa = numa, .resctrl = resctrl};
    return cache;
}

static void close_cache(void *state) {
    struct cache *cache = state;
    set_paused(cache, true);
    gp_resctrl_close(&cache->resctrl);
    free(cache->groups.items);
    free(cache);
}

const struct gp_numa_recorder gp_cache_recorder = {
    .open = open_cache, .look = look, .set_paused = set_paused, .close = close_cache};
