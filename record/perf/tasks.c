// Follows forks, execs, names, switches and exits.
#include "tasks.h"

#include "../scope.h"
#include "waits.h"

static void set_name(struct gp_tasks *tasks, struct gp_task *task, int64_t name) {
    task->name = name;
    gp_roster_name_thread(tasks->journal, task->thread, name, false);
}

static struct gp_task *task_of(struct gp_tasks *tasks, pid_t pid, pid_t tid) {
    size_t position = *gp_map_at(&tasks->positions, tid, (int64_t)tasks->all.count);
    if (position == tasks->all.count) {
        GP_PUSH(tasks->all, (struct gp_task){.process = GP_NULL, .name = GP_NULL});
    }
    struct gp_task *task = &tasks->all.items[position];
    int64_t process = gp_roster_process(tasks->journal, pid);
    if (task->process != process) {
        *task = (struct gp_task){process, gp_roster_thread(tasks->journal, process, tid),
                                 .name = GP_NULL};
        struct gp_task_status status;
        if (gp_task_status(tid, &status)) {
            set_name(tasks, task, gp_writer_text(tasks->journal->writer, status.name));
        }
    }
    return task;
}

// It may have gone from /proc already, but it began with its parent's name.
static void follow_fork(struct gp_tasks *tasks, const struct gp_perf_record *record) {
    int64_t name = record->parent_tid > 0
                       ? task_of(tasks, record->parent_pid, record->parent_tid)->name
                       : GP_NULL;
    if (record->pid != record->parent_pid) {
        gp_roster_fork(tasks->journal, record->pid, record->parent_pid, name, record->time_ns);
    }
    struct gp_task *task = task_of(tasks, record->pid, record->tid);
    if (task->name == GP_NULL) {
        set_name(tasks, task, name);
    }
}

const struct gp_task *gp_tasks_follow(struct gp_tasks *tasks, const struct gp_perf_record *record) {
    if (record->type == PERF_RECORD_FORK) {
        follow_fork(tasks, record);
    } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        gp_roster_exec(tasks->journal, record->pid, record->name, record->time_ns);
    } else if (record->type == PERF_RECORD_EXIT && record->pid == record->tid) {
        gp_roster_exit(tasks->journal, record->pid, record->time_ns);
    }
    struct gp_task *task = task_of(tasks, record->pid, record->tid);
    if (record->type == PERF_RECORD_COMM) {
        set_name(tasks, task, gp_writer_text(tasks->journal->writer, record->name));
    } else if (gp_is_switch(record)) {
        task->blocked_ns = gp_is_block(record) ? record->time_ns : task->blocked_ns;
        task->preempted_ns = gp_is_switch_out(record) && !gp_is_block(record) ? record->time_ns : 0;
    }
    return task;
}

void gp_tasks_free(struct gp_tasks *tasks) {
    gp_map_free(&tasks->positions);
    free(tasks->all.items);
}
