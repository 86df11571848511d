// The header of the screens: busy shares, the graph, and NVML's levels.
#include <math.h>

#include "gpuperf/levels.h"
#include "gpuperf/screens.h"
#include "scene.h"

// Its graph has 100 columns.
static const char *frame_of(struct scene *scene) {
    struct gp_error error;
    struct gp_selection *whole =
        gp_selection_create(trace_of_scene(scene), &(struct gp_selection_request){0}, &error);
    size_t size;
    FILE *stream = open_memstream(&scene->printed, &size);
    gp_browse(whole, &(struct gp_display){.listing = {.stream = stream, .width = 107}});
    fclose(stream);
    gp_selection_free(whole);
    return scene->printed;
}

static void add_level(struct scene *scene, enum gp_level level, int64_t ns, int64_t value) {
    gp_write(scene->writer, scene->process,
             &GP_ROW(counter, .start = ns, .value = value, .device = scene->device,
                     .name = gp_writer_text(scene->writer, gp_level_name(level))));
}

static void time_outside_a_window_is_unknown_and_not_idle(void **state) {
    struct scene *scene = *state;
    gp_define(scene->writer,
              &GP_ROW(window, .recording = 0, .process = scene->process, .start = 0, .end = 200));
    gp_define(scene->writer,
              &GP_ROW(window, .recording = 0, .process = scene->process, .start = 400, .end = 500));
    ADD_WORK(scene, kernel, "a", 0, 50, 1);
    ADD_WORK(scene, kernel, "b", 400, 100, 2);
    const char *frame = frame_of(scene);
    assert_has_text(frame, "50.0%  300 ns");
    assert_has_text(frame, "GPU 0  ##########______________________________"
                           "????????????????????????????????????????####################\n");
    assert_has_text(frame, "Only 300 ns of this time was recorded.");
}

static void time_after_tracing_broke_off_is_unknown(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "a", 0, 50, 1);
    ADD_RANGE(scene, "the program runs on", 0, 500);
    gp_note(scene->writer, &GP_ROW(notice, .process = scene->process, .start = 100, .partial = 1,
                                   .topic = gp_writer_text(scene->writer, "cupti-failed")));
    assert_has_text(frame_of(scene), "50.0%  100 ns");
}

static void a_saved_trace_gives_the_mean_the_peak_and_every_reason(void **state) {
    struct scene *scene = *state;
    ADD_WORK(scene, kernel, "a", 0, 100, 1);
    const int64_t watts[] = {gp_from_real(100), GP_NULL, gp_from_real(NAN), gp_from_real(300)};
    for (size_t i = 0; i < GP_COUNT_OF(watts); i++) {
        add_level(scene, GP_LEVEL_POWER, 10 * (int64_t)i, watts[i]);
    }
    add_level(scene, GP_LEVEL_MEMORY, 10, gp_from_real(0x1p32));
    add_level(scene, GP_LEVEL_MEMORY, 20, gp_from_real(0x1p30));
    add_level(scene, GP_LEVEL_THROTTLING, 10, gp_from_real(0x40 | 0x1));
    add_level(scene, GP_LEVEL_THROTTLING, 20, gp_from_real(0x4));
    const char *frame = frame_of(scene);
    assert_has_text(frame, " 4.0");
    assert_has_text(frame, "GiB  200 W  power cap, heat\n");
    assert_null(strstr(frame, "util"));
}

static void two_gpus_that_are_both_number_0_are_told_apart(void **state) {
    struct scene *scene = *state;
    int64_t other = gp_define(
        scene->writer,
        &GP_ROW(device, .ordinal = 0, .uuid = gp_writer_text(scene->writer, "GPU-1234abcd-0000")));
    int64_t stream =
        gp_define(scene->writer, &GP_ROW(stream, .process = scene->process, .device = other));
    ADD_WORK(scene, kernel, "a", 0, 100, 1);
    ADD_WORK(scene, kernel, "b", 0, 25, 2, .stream = stream);
    const char *row = strstr(frame_of(scene), "GPU 0 (GPU-1234abcd)");
    assert_non_null(row);
    assert_has_text(row, "25.0%");
}

static void an_empty_trace_has_a_frame(void **state) {
    assert_has_text(frame_of(*state), "There is nothing of this kind here.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(time_outside_a_window_is_unknown_and_not_idle),
        SCENE_TEST(time_after_tracing_broke_off_is_unknown),
        SCENE_TEST(a_saved_trace_gives_the_mean_the_peak_and_every_reason),
        SCENE_TEST(two_gpus_that_are_both_number_0_are_told_apart),
        SCENE_TEST(an_empty_trace_has_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
