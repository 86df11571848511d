// Reads each thread's line in /proc, which needs no permission and costs the thread nothing.
#include "census.h"

#include <string.h>
#include <unistd.h>

#include "gpuperf/clock.h"

#define LONG_REST_NS (500 * GP_MILLISECOND)

// As proc(5) numbers the fields of a task's stat.
enum {
    STATE_FIELD = 3,
    USER_TICKS_FIELD = 14,
    SYSTEM_TICKS_FIELD = 15,
    PROCESSOR_FIELD = 39,
};

static bool read_thread(struct gp_sighting *thread, int64_t *ticks) {
    char *text = gp_read_text(NULL, "/proc/%d/task/%d/stat", thread->pid, thread->tid);
    const char *at = text ? strrchr(text, ')') : NULL;
    for (int field = STATE_FIELD; at && field <= PROCESSOR_FIELD; field++) {
        at = strchr(at + 1, ' ');
        if (at && (field == USER_TICKS_FIELD || field == SYSTEM_TICKS_FIELD)) {
            *ticks += strtoll(at, NULL, 10);
        } else if (at && field == PROCESSOR_FIELD) {
            thread->cpu = (int)strtol(at, NULL, 10);
        }
    }
    bool is_whole = at;
    free(text);
    return is_whole;
}

static void look_at(struct gp_census *census, pid_t pid, const struct gp_map *earlier_ticks) {
    int64_t tick_ns = GP_SECOND / sysconf(_SC_CLK_TCK);
    gp_pids tids = gp_threads_of(pid);
    for (size_t i = 0; i < tids.count; i++) {
        struct gp_sighting thread = {.pid = pid, .tid = tids.items[i]};
        int64_t ticks = 0;
        if (read_thread(&thread, &ticks)) {
            // A thread that was not there at the look before has done all its running since.
            int64_t before = gp_map_get(earlier_ticks, thread.tid, census->previous_ns ? 0 : ticks);
            thread.ran_ns = GP_MAX(ticks - before, 0) * tick_ns;
            gp_map_set(&census->ticks, thread.tid, ticks);
            GP_PUSH(census->threads, thread);
        }
    }
    free(tids.items);
}

static int64_t cpu_time_ns(void) {
    return gp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

// Listing processes and looking at threads may each take 2% of the time; or, so as not to become
// too rare, up to 10%.
static int64_t rest_after(int64_t began_ns) {
    int64_t cost_ns = cpu_time_ns() - began_ns;
    return GP_MAX(GP_MIN(50 * cost_ns, LONG_REST_NS), 10 * cost_ns);
}

bool gp_census_take(struct gp_census *census, const struct gp_scope *scope) {
    int64_t now_ns = gp_now_ns();
    if (now_ns < census->next_look_ns) {
        return false;
    }
    int64_t began_ns = cpu_time_ns();
    if (now_ns >= census->next_list_ns) {
        free(census->processes.items);
        census->processes = gp_scope_processes(scope);
        census->next_list_ns = now_ns + rest_after(began_ns);
        began_ns = cpu_time_ns();
    }
    struct gp_map earlier_ticks = census->ticks;
    census->ticks = (struct gp_map){0};
    census->threads.count = 0;
    census->previous_ns = census->looked_ns;
    census->looked_ns = now_ns;
    for (size_t i = 0; i < census->processes.count; i++) {
        look_at(census, census->processes.items[i], &earlier_ticks);
    }
    gp_map_free(&earlier_ticks);
    census->next_look_ns = now_ns + rest_after(began_ns);
    return true;
}

void gp_census_free(struct gp_census *census) {
    free(census->processes.items);
    free(census->threads.items);
    gp_map_free(&census->ticks);
    *census = (struct gp_census){0};
}
