// Follows each thread's outermost CUDA call, in a recording that has windows: to time it where
// CUPTI writes no record of it, and to find a moment for detaching.
#include "collector.h"

// Each thread names its own calls, since nothing orders its messages after another's.
static uint16_t name_slot(const struct call_info *info, bool is_driver, CUpti_CallbackId id) {
    unsigned number = is_driver * GP_CALL_IDS + id;
    struct gp_name_message name = {.slot = GP_KERNEL_NAME_SLOTS + number};
    uint8_t *sent = &this_thread.outer.named[number / 8];
    if (!(*sent & 1U << number % 8) && link_send(GP_OUTGOING(name, .text = info->name))) {
        *sent |= 1U << number % 8;
    }
    return name.slot;
}

static void send_call(const struct outer_call *outer, bool is_driver, CUpti_CallbackId id,
                      const CUpti_CallbackData *data) {
    struct gp_call_message call = {
        .start_ns = outer->start_ns,
        .end_ns = gp_now_ns(),
        .correlation = data->correlationId,
        .result = *(const uint32_t *)data->functionReturnValue,
        .name_slot = name_slot(outer->info, is_driver, id),
        .stack = places_send(this_thread.call.stack, NULL),
    };
    call.tid = this_thread.lane.tid;
    link_send(GP_OUTGOING(call, .if_lost = GP_LOSS_EVENT_NO_ROOM));
}

void outer_call_enter(const struct call_info *info, const CUpti_CallbackData *data) {
    struct outer_call *outer = &this_thread.outer;
    if (!outer->info && collector.attachment.watches_calls) {
        finalize_on_call_entered();
        outer->info = info;
        outer->correlation = data->correlationId;
        outer->is_in_window = windows_are_open();
        outer->start_ns = gp_now_ns();
    }
}

// A call that began as the window opened may have an id inside it, and its work is then kept.
bool outer_call_leave(const struct call_info *info, bool is_driver, CUpti_CallbackId id,
                      const CUpti_CallbackData *data) {
    struct outer_call *outer = &this_thread.outer;
    if (outer->info != info) {
        return false;
    }
    if (collector.attachment.times_calls && info->is_recorded) {
        record_note_result(*(const uint32_t *)data->functionReturnValue);
        if (outer->is_in_window || windows_holds_late_id(outer->correlation)) {
            send_call(outer, is_driver, id, data);
        }
    }
    outer->info = NULL;
    return true;
}
