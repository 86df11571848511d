// The shared-memory transport, with writers and the reader running at once.
#include <pthread.h>
#include <sys/file.h>

#include "shared_memory.h"
#include "trace_files.h"

#define WRITERS 8
#define MESSAGES_EACH 50000

struct writer {
    struct gp_lane lane;
    uint64_t sent;
    atomic_int *running;
};

struct tally {
    uint64_t received[WRITERS];
    uint64_t last_id[WRITERS];
};

static void *write_numbered_messages(void *argument) {
    struct writer *writer = argument;
    for (uint64_t id = 1; id <= MESSAGES_EACH; id++) {
        struct gp_range_end_message end = {.time_ns = writer->lane.tid, .id = id};
        writer->sent +=
            gp_lane_send(&writer->lane, GP_OUTGOING(end, .if_lost = GP_LOSS_EVENT_NO_ROOM));
    }
    gp_lane_close(&writer->lane);
    (*writer->running)--;
    return NULL;
}

static void check_order(void *context, uint32_t tid, const void *messages, size_t size) {
    struct tally *tally = context;
    const struct {
        struct gp_message_header header;
        struct gp_range_end_message end;
    } *message = messages;
    assert_int_equal(size % sizeof *message, 0);
    for (size_t i = 0; i < size / sizeof *message; i++) {
        assert_int_equal(message[i].header.type, GP_MESSAGE_RANGE_END);
        assert_int_equal(message[i].end.time_ns, tid);
        assert_true(message[i].end.id > tally->last_id[tid]);
        tally->last_id[tid] = message[i].end.id;
        tally->received[tid]++;
    }
}

static void each_message_arrives_once_and_in_order_or_is_counted_as_lost(void **state) {
    (void)state;
    struct gp_channel channel = channel_of(4 * WRITERS);
    struct writer writers[WRITERS];
    pthread_t threads[WRITERS];
    atomic_int running = WRITERS;
    for (uint32_t i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.lane = lane_into(&channel, i), .running = &running};
        writers[i].lane.is_patient = i % 2;
        pthread_create(&threads[i], NULL, write_numbered_messages, &writers[i]);
    }
    struct tally tally = {0};
    while (running) {
        gp_channel_drain(&channel, check_order, &tally);
    }
    gp_channel_drain(&channel, check_order, &tally);

    uint64_t received = 0;
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(tally.received[i], writers[i].sent);
        received += tally.received[i];
    }
    assert_true(received > 0);
    assert_int_equal(received + channel.shared->losses[GP_LOSS_EVENT_NO_ROOM],
                     WRITERS * MESSAGES_EACH);
    gp_channel_close(&channel);
}

static void idle_threads_cannot_keep_every_slab_from_cuptis_records(void **state) {
    (void)state;
    struct gp_channel channel = channel_of(16);
    struct gp_leave_message leave = {0};
    int served = 0;
    for (uint32_t tid = 1; tid <= 20; tid++) {
        struct gp_lane idle = lane_into(&channel, tid);
        served += gp_lane_send(&idle, GP_OUTGOING(leave));
    }
    struct gp_lane cupti = lane_into(&channel, 0);
    cupti.is_patient = true;

    assert_int_equal(served, 14);
    assert_true(gp_lane_send(&cupti, GP_OUTGOING(leave)));
    gp_channel_close(&channel);
}

static void what_is_published_is_read_though_its_slab_is_never_closed(void **state) {
    (void)state;
    struct gp_channel channel = channel_of(GP_FEWEST_SLABS);
    struct gp_lane lane = lane_into(&channel, 1);
    struct tally tally = {0};
    for (uint64_t id = 1; id <= 3; id++) {
        struct gp_range_end_message end = {.time_ns = 1, .id = id};
        gp_lane_send(&lane, GP_OUTGOING(end));
        gp_channel_drain(&channel, check_order, &tally);
        assert_int_equal(tally.received[1], id);
    }
    gp_channel_close(&channel);
}

static void memory_that_could_shrink_or_is_too_small_is_refused(void **state) {
    (void)state;
    struct gp_channel channel;
    assert_false(gp_channel_open(&channel, sealed_memory(gp_shared_size(8), F_SEAL_GROW)));
    assert_false(gp_channel_open(&channel, sealed_memory(gp_shared_size(0), F_SEAL_SHRINK)));
}

static void the_writer_is_gone_when_its_mapping_is(void **state) {
    (void)state;
    size_t size = gp_shared_size(GP_FEWEST_SLABS);
    int fd = sealed_memory(size, F_SEAL_SHRINK);
    assert_int_equal(flock(fd, LOCK_SH), 0);
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    struct gp_channel channel;
    assert_true(gp_channel_open(&channel, fd));
    assert_true(gp_channel_has_writer(&channel));
    munmap(mapping, size);
    assert_false(gp_channel_has_writer(&channel));
    gp_channel_close(&channel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_message_arrives_once_and_in_order_or_is_counted_as_lost),
        cmocka_unit_test(idle_threads_cannot_keep_every_slab_from_cuptis_records),
        cmocka_unit_test(what_is_published_is_read_though_its_slab_is_never_closed),
        cmocka_unit_test(memory_that_could_shrink_or_is_too_small_is_refused),
        cmocka_unit_test(the_writer_is_gone_when_its_mapping_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
