// Starts and stops a recording, answering once every process has obeyed, and tells how it stands.
#include "verbs.h"

#include "gpuperf/control.h"

static const char *const state_names[GP_STATE_COUNT] = {
    [GP_STATE_UNSTEERED] = "no CUDA",   [GP_STATE_DORMANT] = "dormant",
    [GP_STATE_ARMED] = "armed",         [GP_STATE_WARMING] = "warming up",
    [GP_STATE_RECORDING] = "recording", [GP_STATE_FINISHING] = "finishing",
    [GP_STATE_ATTACHED] = "attached",   [GP_STATE_DETACHING] = "detaching",
};

static enum gp_outcome wait_for(struct gp_request *request, const struct gp_target_status *status) {
    if (!request->is_overdue) {
        return GP_OUTCOME_PENDING;
    }
    const char *why = !status->has_obeyed ? "has not answered; is it stopped?"
                      : status->state == GP_STATE_FINISHING
                          ? "has stopped, but its GPU work runs on"
                          : "is still warming up";
    return gp_refuse(request, "timed out: process %d %s", status->pid, why);
}

// What was recorded can then be read from the file.
static void write_out(struct gp_targets *targets) {
    gp_targets_drain(targets);
    gp_targets_flush(targets);
    gp_writer_flush(targets->journal->writer);
}

static enum gp_outcome serve_start(void *context, struct gp_request *request) {
    struct gp_schedule *schedule = context;
    if (schedule->targets->is_finished) {
        return gp_refuse(request, "the recording has ended at --max-size");
    }
    if (request->is_new) {
        gp_schedule_start(schedule);
    }
    const struct gp_order *order = &schedule->order;
    bool should_be_open =
        order->cause == GP_BY_CTL && schedule->window_count <= 1 && gp_now_ns() < order->close_ns;

    for (size_t i = 0; i < schedule->targets->live.count; i++) {
        struct gp_target_status status = gp_targets_status(schedule->targets, i);
        if (status.state != GP_STATE_UNSTEERED &&
            (!status.has_obeyed || (should_be_open && status.state != GP_STATE_RECORDING))) {
            return wait_for(request, &status);
        }
    }
    return should_be_open && schedule->sources->host.is_paused ? GP_OUTCOME_PENDING
                                                               : GP_OUTCOME_DONE;
}

static enum gp_outcome serve_stop(void *context, struct gp_request *request) {
    struct gp_schedule *schedule = context;
    if (request->is_new) {
        gp_schedule_stop(schedule);
        gp_schedule_turn(
            schedule); // So that the host's sources have stopped when this is answered.
        request->ticket = schedule->targets->order_serial;
    }
    if (request->ticket != schedule->targets->order_serial && schedule->order.close_ns) {
        return gp_refuse(request, "the recording was started again meanwhile");
    }
    request->answer.size = 0;
    for (size_t i = 0; i < schedule->targets->live.count; i++) {
        struct gp_target_status status = gp_targets_status(schedule->targets, i);
        if (status.state != GP_STATE_UNSTEERED &&
            (!status.has_obeyed || status.state == GP_STATE_FINISHING)) {
            return wait_for(request, &status);
        }
        if (status.state == GP_STATE_ATTACHED) {
            gp_answer(
                request,
                "process %d has stopped, but stays attached to CUPTI; 'gpuperf info' says why\n",
                status.pid);
        }
    }
    write_out(schedule->targets);
    return GP_OUTCOME_DONE;
}

static const char *state_of_recording(const struct gp_schedule *schedule) {
    if (schedule->targets->is_finished) {
        return "ended";
    }
    if (!schedule->order.close_ns) {
        return "paused";
    }
    if (!schedule->sources->host.is_paused) {
        return "recording";
    }
    bool is_waiting = schedule->order.cause < GP_BY_STEP
                          ? !gp_schedule_is_over(schedule)
                          : gp_now_ns() < schedule->order.open_ns || !schedule->targets->live.count;
    for (size_t i = 0; i < schedule->targets->live.count; i++) {
        is_waiting |= gp_targets_status(schedule->targets, i).state == GP_STATE_ARMED;
    }
    return is_waiting ? "waiting" : "done";
}

static enum gp_outcome serve_status(void *context, struct gp_request *request) {
    const struct gp_schedule *schedule = context;
    const struct gp_journal *journal = schedule->targets->journal;
    gp_writer_flush(journal->writer);
    const struct gp_writer_totals *totals = gp_writer_totals(journal->writer);
    struct gp_recording_status status = {.pid = getpid(),
                                         .elapsed_ns = gp_now_ns() - journal->start_ns,
                                         .bytes = totals->bytes ? totals->bytes : GP_NULL,
                                         .lost = journal->summary->lost};
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        status.events += gp_is_event(kind) ? totals->written[kind] : 0;
    }
    snprintf(status.state, sizeof status.state, "%s", state_of_recording(schedule));
    gp_buffer_append(&request->answer, &status, sizeof status);
    for (size_t i = 0; i < schedule->targets->live.count; i++) {
        struct gp_target_status target = gp_targets_status(schedule->targets, i);
        struct gp_process_status process = {.pid = target.pid, .windows = target.window_count};
        snprintf(process.state, sizeof process.state, "%s", state_names[target.state]);
        gp_buffer_append(&request->answer, &process, sizeof process);
    }
    return GP_OUTCOME_DONE;
}

void gp_offer_window_verbs(struct gp_control *control, struct gp_schedule *schedule) {
    gp_control_offer(control, (struct gp_verb){"start", serve_start, schedule});
    gp_control_offer(control, (struct gp_verb){"stop", serve_stop, schedule});
    gp_control_offer(control, (struct gp_verb){"status", serve_status, schedule});
}
