// Hand-made counts, samples and switches, through the real reports.
#include "gpuperf/views.h"
#include "host/doings.h"
#include "scene.h"

#define TEXT(text) gp_writer_text(scene->writer, text)
#define ADD_EVENT(text, ...) \
    gp_note(scene->writer, &GP_ROW(perf_event, .recording = 0, .name = TEXT(text), __VA_ARGS__))
#define ADD_COUNT(text, which, count, enabled_ns, running_ns, ...)                               \
    ADD_ROW(scene, perf_count, text, 0, 1000, .thread = scene->threads[which], .value = (count), \
            .enabled = (enabled_ns), .running = (running_ns), __VA_ARGS__)

static void multiplexed_counts_are_scaled_and_give_an_ipc(void **state) {
    struct scene *scene = *state;
    ADD_EVENT("cycles", .meaning = TEXT(GP_MEANS_CYCLES));
    ADD_EVENT("instructions", .meaning = TEXT(GP_MEANS_INSTRUCTIONS));
    ADD_COUNT("cycles", 0, 1000, 800, 200, );
    ADD_COUNT("instructions", 0, 5000, 800, 400, );
    ADD_COUNT("cycles", 1, 0, 800, 0, );
    ADD_COUNT("instructions", 1, 70, 800, 800, );
    assert_has_text(CSV_ANSWER(scene, .sort = "thread",
                               .fields = "cycles,instructions,cycles_counted_percent,ipc"),
                    "101,101,4000,10000,25,2.5\n102,102,,70,0,\n");
    assert_has_text(ANSWER(scene, .sort = "thread", .width = 200), "cycles counted");
}

static void a_huge_count_is_scaled_without_overflow(void **state) {
    struct scene *scene = *state;
    ADD_EVENT("cycles", );
    ADD_COUNT("cycles", 0, INT64_C(1) << 50, INT64_C(1) << 48, INT64_C(1) << 46, );
    assert_has_text(CSV_ANSWER(scene, .sort = "process", .fields = "cycles"),
                    ",4503599627370496\n");
}

static void a_count_of_one_kind_of_core_is_not_scaled(void **state) {
    struct scene *scene = *state;
    ADD_EVENT("cpu_atom/cycles/", .core = TEXT("cpu_atom"));
    ADD_COUNT("cpu_atom/cycles/", 0, 1000, 800, 200, );
    assert_has_text(CSV_ANSWER(scene, .sort = "thread"), ",1000,25,");
}

static void events_that_count_different_code_give_no_ipc(void **state) {
    struct scene *scene = *state;
    ADD_EVENT("cycles", .meaning = TEXT(GP_MEANS_CYCLES), .user_only = 0);
    ADD_EVENT("instructions:u", .meaning = TEXT(GP_MEANS_INSTRUCTIONS), .user_only = 1);
    ADD_COUNT("cycles", 0, 1000, 800, 800, );
    ADD_COUNT("instructions:u", 0, 1000, 800, 800, );
    assert_has_text(CSV_ANSWER(scene, .sort = "thread", .fields = "cycles,ipc"), ",1000,\n");
    assert_has_text(ANSWER(scene, .sort = "thread"), "user space only: instructions:u");
}

static void a_refused_event_says_so_and_the_next_one_ranks(void **state) {
    struct scene *scene = *state;
    ADD_EVENT("cs", .status = TEXT(GP_NOT_PERMITTED));
    ADD_EVENT("faults", );
    ADD_COUNT("faults", 0, 5, 1, 1, );
    ADD_COUNT("faults", 1, 9, 1, 1, );
    assert_has_text(ANSWER(scene, .sort = "thread"),
                    "not permitted       9  102\nnot permitted       5  101\n");
    assert_has_text(ANSWER(scene, .sort = "thread", .format = GP_FORMAT_JSON), "\"not permitted\"");
}

static int64_t stack_of(struct scene *scene, int64_t parent, const char *function, const char *file,
                        int64_t line) {
    int64_t frame =
        gp_define(scene->writer, &GP_ROW(frame, .function = TEXT(function), .file = TEXT(file),
                                         .line = line, .is_user = !strchr(file, '/')));
    return gp_define(scene->writer, &GP_ROW(stack, .parent = parent, .frame = frame));
}

static void add_sample(struct scene *scene, int thread, int64_t time_ns, int64_t stack) {
    gp_write(scene->writer, scene->process,
             &GP_ROW(sample, .start = time_ns, .duration = 100, .thread = scene->threads[thread],
                     .stack = stack));
}

static void functions_of_one_name_in_two_files_are_two_symbols(void **state) {
    struct scene *scene = *state;
    int64_t outer = stack_of(scene, GP_NULL, "forward", "model.py", 1);
    add_sample(scene, 0, 0, outer);
    add_sample(scene, 0, 1, stack_of(scene, outer, "forward", "layer.py", 1));
    add_sample(scene, 0, 2, stack_of(scene, outer, "forward", "layer.py", 2));
    assert_string_equal(CSV_ANSWER(scene, .sort = "symbol", .fields = "total,inclusive"),
                        "symbol,file,total_ns,inclusive_ns\n"
                        "forward,layer.py,200,200\n"
                        "forward,model.py,100,300\n");
}

static void a_const_member_function_keeps_its_name_on_a_narrow_screen(void **state) {
    struct scene *scene = *state;
    add_sample(scene, 0, 0,
               stack_of(scene, GP_NULL,
                        "c10::impl::OperatorEntry::hasKernel(c10::DispatchKeySet, c10::Dispatcher "
                        "const&) const",
                        "a.cpp", 1));
    assert_has_text(ANSWER(scene, .sort = "symbol", .width = 70), "hasKernel");
}

static void a_tree_keeps_a_librarys_function_in_which_samples_fell(void **state) {
    struct scene *scene = *state;
    int64_t start = stack_of(scene, GP_NULL, "start", "/usr/lib/a.c", 1);
    int64_t hot = stack_of(scene, start, "hot", "/usr/lib/a.c", 2);
    add_sample(scene, 0, 0, hot);
    add_sample(scene, 0, 1, stack_of(scene, hot, "leaf", "/usr/lib/a.c", 3));
    struct gp_selection *selection = gp_selection_create(
        trace_of_scene(scene), &(struct gp_selection_request){0}, &(struct gp_error){0});
    for (int is_bottom_up = 0; is_bottom_up < 2; is_bottom_up++) {
        char text[1024] = "";
        FILE *stream = fmemopen(text, sizeof text, "w");
        struct gp_listing listing = gp_listing_for(stream, GP_FORMAT_TABLE, 0);
        gp_print_tree(selection, is_bottom_up, &listing);
        fclose(stream);
        assert_has_text(text, "+ hot (a.c:2)");
    }
    gp_selection_free(selection);
}

// What the first thread did from 1000 to 2000.
static void assert_doings(struct scene *scene, const char *expected) {
    const struct gp_trace *trace = trace_of_scene(scene);
    struct gp_selection *whole =
        gp_selection_create(trace, &(struct gp_selection_request){0}, &(struct gp_error){0});
    struct gp_delays delays = {.is_wanted = true};
    gp_delays_add(&delays, (struct gp_delay){scene->threads[0], 1000, 1600, 0});
    gp_delays_add(&delays, (struct gp_delay){scene->threads[0], 1500, 2000, 0});
    gp_doings doings = gp_find_doings(whole, &delays);
    char *words = gp_describe_doings(trace, &doings, GP_NULL);
    assert_string_equal(words, expected);
    free(words);
    free(doings.items);
    free(delays.all.items);
    gp_selection_free(whole);
}

static void waits_count_for_the_part_within_the_delay(void **state) {
    struct scene *scene = *state;
    int64_t loop = stack_of(scene, GP_NULL, "main", "train.py", 40);
    int64_t loader = stack_of(scene, loop, "_get_data", "/x/torch/utils/data/dataloader.py", 9);
    int64_t thread = scene->threads[0];
    ADD_ROW(scene, switch, GP_BLOCKED, 0, 1500, .thread = thread, .stack = loader,
            .system_call = TEXT("futex"));
    ADD_ROW(scene, switch, GP_BLOCKED, 1500, 200, .thread = thread, .stack = loop,
            .system_call = TEXT("futex"));
    ADD_ROW(scene, switch, GP_PREEMPTED, 1700, 900, .thread = thread);
    ADD_ROW(scene, switch, GP_PREEMPTED, 0, 9000, .thread = scene->threads[1]);
    assert_doings(scene, "waiting for a data loader at train.py:40 (main), for 50% of the delay; "
                         "starved of a core, for 30% of the delay; waiting for a lock or another "
                         "thread at train.py:40 (main), for 20% of the delay");
}

static void time_that_no_sample_stands_for_is_given_to_no_function(void **state) {
    struct scene *scene = *state;
    int64_t line = stack_of(scene, GP_NULL, "load", "data.py", 7);
    for (int64_t time_ns = 500; time_ns < 1700; time_ns += 100) {
        add_sample(scene, 0, time_ns, stack_of(scene, line, "inflate", "/zlib/inflate.c", 1));
    }
    assert_doings(scene, "running at data.py:7 (load), most of all in inflate, for 70% of the "
                         "delay; running, where no sample fell, for 30% of the delay");
}

static void nothing_is_said_of_a_thread_that_was_not_watched(void **state) {
    struct scene *scene = *state;
    add_sample(scene, 1, 1200, GP_NULL);
    assert_doings(scene, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(multiplexed_counts_are_scaled_and_give_an_ipc),
        SCENE_TEST(a_huge_count_is_scaled_without_overflow),
        SCENE_TEST(a_count_of_one_kind_of_core_is_not_scaled),
        SCENE_TEST(events_that_count_different_code_give_no_ipc),
        SCENE_TEST(a_refused_event_says_so_and_the_next_one_ranks),
        SCENE_TEST(functions_of_one_name_in_two_files_are_two_symbols),
        SCENE_TEST(a_const_member_function_keeps_its_name_on_a_narrow_screen),
        SCENE_TEST(a_tree_keeps_a_librarys_function_in_which_samples_fell),
        SCENE_TEST(waits_count_for_the_part_within_the_delay),
        SCENE_TEST(time_that_no_sample_stands_for_is_given_to_no_function),
        SCENE_TEST(nothing_is_said_of_a_thread_that_was_not_watched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
