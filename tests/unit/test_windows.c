// What reports make of the time between windows, and of samples.
#include <math.h>
#include <stdlib.h>

#include "group/bounds.h"
#include "scene.h"
#include "steps/steps.h"

static void add_window(struct scene *scene, int64_t process, int64_t start, int64_t end,
                       const char *cause) {
    gp_define(scene->writer, &GP_ROW(window, .recording = 0, .process = process, .start = start,
                                     .end = end, .cause = gp_writer_text(scene->writer, cause)));
}

static void end_at(struct scene *scene, int64_t ns) {
    gp_note(scene->writer, &GP_ROW(recording, .id = 0, .end = ns));
    gp_note(scene->writer, &GP_ROW(process, .id = scene->process, .end = ns));
}

static void time_between_windows_is_neither_idle_nor_lost(void **state) {
    struct scene *scene = *state;
    add_window(scene, scene->process, 0, 0, "start");
    add_window(scene, scene->process, 100, 200, "ctl");
    add_window(scene, scene->process, 1000, 1100, "ctl");
    ADD_WORK(scene, kernel, "a", 110, 10, 1);
    ADD_WORK(scene, kernel, "a", 150, 10, 2);  // 30 idle before it, and 40 until the window closes.
    ADD_WORK(scene, kernel, "a", 1050, 80, 3); // Unseen work may have run before it.
    ADD_WORK(scene, kernel, "a", 1140, 10, 4); // And between these, which the window launched.
    end_at(scene, 2000);
    const char *answer = ANSWER(scene, .format = GP_FORMAT_JSON);
    assert_has_text(answer, "\"span_ns\": 180, \"busy_ns\": 110, \"idle_ns\": 70");
    assert_has_text(answer, "\"recorded_ns\": 200");
    assert_has_text(answer, "\"complete\": true");
    assert_has_text(ANSWER(scene, .is_info = true),
                    "200 ns of 2.00 us was recorded, in 2 windows.");
    assert_has_text(ANSWER(scene, .time = "150ns,1010ns"), "60 ns of 860 ns was recorded, in 2");
}

static void a_shared_gpu_is_idle_only_while_every_process_is_recorded(void **state) {
    struct scene *scene = *state;
    int64_t other = gp_define(scene->writer, &GP_ROW(process, .recording = 0, .pid = 200));
    gp_define(scene->writer, &GP_ROW(stream, .process = other, .device = scene->device));
    add_window(scene, other, 0, 130, "start");
    ADD_WORK(scene, kernel, "a", 100, 10, 1);
    ADD_WORK(scene, kernel, "a", 500, 10, 2);
    end_at(scene, 600);
    assert_has_text(ANSWER(scene, .format = GP_FORMAT_JSON), "\"busy_ns\": 20, \"idle_ns\": 20");
}

static int64_t add_process(struct scene *scene, int64_t start, int64_t end) {
    return gp_define(scene->writer,
                     &GP_ROW(process, .recording = 0, .pid = 200, .start = start, .end = end));
}

static void a_process_that_ended_before_the_first_stop_was_recorded(void **state) {
    struct scene *scene = *state;
    int64_t earlier = add_process(scene, 100, 300);
    gp_define(scene->writer, &GP_ROW(stream, .process = earlier, .device = scene->device));
    add_window(scene, scene->process, 400, 450, "start");
    end_at(scene, 1000);
    assert_has_text(ANSWER(scene, .is_info = true), "250 ns of 1.00 us was recorded, in 2");
}

static void the_life_of_a_process_that_no_window_saw_is_not_idle_time(void **state) {
    struct scene *scene = *state;
    add_window(scene, scene->process, 100, 200, "ctl");
    ADD_WORK(scene, kernel, "a", 190, 10, 1);
    end_at(scene, 200);
    add_window(scene, add_process(scene, 200, 900), 200, 200, "start");
    scene->process = add_process(scene, 900, 1000);
    scene->streams[0] = gp_define(
        scene->writer, &GP_ROW(stream, .process = scene->process, .device = scene->device));
    add_window(scene, scene->process, 900, 1000, "ctl");
    ADD_WORK(scene, kernel, "a", 900, 10, 1);
    end_at(scene, 1000);
    assert_has_text(ANSWER(scene, .format = GP_FORMAT_JSON), "\"busy_ns\": 20, \"idle_ns\": 0");
}

static size_t count_steps(struct scene *scene, const char *name, int64_t longest_ns) {
    struct gp_error error;
    struct gp_selection *selection = gp_selection_create(
        trace_of_scene(scene), &(struct gp_selection_request){.step = name}, &error);
    const struct gp_steps *steps = gp_selection_steps(selection);
    size_t count = steps->count;
    for (size_t i = 0; i < count; i++) {
        assert_in_range(gp_step_wall_ns(&steps->items[i]), 1, longest_ns);
        assert_int_equal(steps->items[i].work_count, 3);
    }
    gp_selection_free(selection);
    return count;
}

// Steps of 30 ns, of which each window cuts its first and its last.
static void a_step_that_a_window_cuts_is_no_step(void **state) {
    static const char *const names[] = {"load", "compute", "store"};
    struct scene *scene = *state;
    add_window(scene, scene->process, 0, 0, "start");
    add_window(scene, scene->process, 310, 620, "time");
    add_window(scene, scene->process, 3010, 3320, "time");
    for (int64_t ns = 0; ns < 4000; ns += 10) {
        if ((ns >= 310 && ns < 620) || (ns >= 3010 && ns < 3320)) {
            ADD_CALL(scene, "cudaLaunchKernel", ns, 1, ns);
            ADD_WORK(scene, kernel, names[ns / 10 % 3], ns + 2, 5, ns);
        }
        if (ns % 30 == 0 && ((ns >= 300 && ns < 620) || (ns >= 3000 && ns < 3320))) {
            ADD_RANGE(scene, "step", ns, 30);
        }
    }
    end_at(scene, 4000);
    assert_int_equal(count_steps(scene, "step", 30), 18);
    assert_in_range(count_steps(scene, NULL, 30), 16, 20);
}

static void estimates_scale_what_was_seen_to_the_time_that_was_sampled(void **state) {
    struct scene *scene = *state;
    const int64_t second = 1000000000;
    add_window(scene, GP_NULL, 0, 100 * second, "sample"); // It was then paused.
    add_window(scene, scene->process, 0, 0, "start");
    for (int64_t i = 0; i < 10; i++) {
        add_window(scene, scene->process, (10 * i + 3) * second, (10 * i + 4) * second, "sample");
        ADD_WORK(scene, kernel, "steady", (10 * i + 3) * second, 100, 2 * i + 1);
    }
    ADD_WORK(scene, kernel, "rare", 3 * second + 500, 7, 2);
    end_at(scene, 500 * second);
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "calls,est-calls,est-total"),
                        "kernel,calls,estimated_calls,estimated_total_ns\n"
                        "steady,10,100,10000\n"
                        "rare,1,10,70\n");
    assert_string_equal(CSV_ANSWER(scene, .sort = "kernel", .fields = "calls-low,calls-high"),
                        "kernel,estimated_calls_low,estimated_calls_high\n"
                        "steady,65,144\n"
                        "rare,1,72\n");
    // One sample says nothing of the spread.
    assert_has_text(
        CSV_ANSWER(scene, .sort = "kernel", .time = "10,20", .fields = "est-calls,calls-low"),
        "steady,10,\n");
    assert_has_text(ANSWER(scene, .is_info = true), "Estimates are for the 100 s under sampling");
}

// Ten processes in turn, each with a kernel every 10 ns. Two get a sample.
static void brief_processes_that_were_sampled_stand_for_those_that_were_not(void **state) {
    struct scene *scene = *state;
    end_at(scene, 1000);
    add_window(scene, GP_NULL, 0, 1000, "sample");
    for (int64_t ns = 0; ns < 1000; ns += 100) {
        scene->process = add_process(scene, ns, ns + 100);
        add_window(scene, scene->process, ns, ns, "start");
        if (ns == 200 || ns == 700) {
            add_window(scene, scene->process, ns + 50, ns + 60, "sample");
            ADD_WORK(scene, kernel, "a", ns + 55, 1, 1);
        }
    }
    assert_has_text(CSV_ANSWER(scene, .sort = "kernel", .fields = "calls,est-calls"), "a,2,100\n");
}

// Each gives the work in a moment of a run, which goes from 0 to 1.

static double steady(double at, unsigned short *seed) {
    (void)at;
    return 100 + 10 * erand48(seed);
}

static double in_bursts(double at, unsigned short *seed) {
    (void)at;
    return erand48(seed) < 0.2 ? 500 * erand48(seed) : 1;
}

static double heavy_tailed(double at, unsigned short *seed) {
    (void)at;
    return exp(sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed)));
}

static double with_pauses(double at, unsigned short *seed) {
    (void)at;
    return erand48(seed) < 0.1 ? 0 : 100;
}

static double in_phases(double at, unsigned short *seed) {
    (void)seed;
    return at > 0.6 && at < 0.85 ? 100 : 5;
}

enum {
    RUNS = 400,
    MOMENTS_PER_SAMPLE = 20
};

// Returns in how many of the runs the bounds held the truth, and gives their mean relative width.
static int count_covered(double (*work)(double, unsigned short *), size_t samples, double *width) {
    unsigned short seed[3] = {1, 2, 3};
    struct gp_sampling_design design = {samples, GP_MIN(samples, GP_MOST_CLUSTERS), {0}, 0};
    for (size_t i = 0; i < samples; i++) {
        design.shares[i % design.cluster_count] += 1.0 / (double)samples;
    }
    gp_complete_design(&design);
    int covered = 0;
    *width = 0;
    for (int run = 0; run < RUNS; run++) {
        double amounts[GP_MOST_CLUSTERS] = {0};
        double truth = 0;
        for (size_t i = 0; i < samples; i++) {
            int taken = (int)(erand48(seed) * MOMENTS_PER_SAMPLE);
            for (int moment = 0; moment < MOMENTS_PER_SAMPLE; moment++) {
                double amount =
                    work(((double)i + (double)moment / MOMENTS_PER_SAMPLE) / (double)samples, seed);
                truth += amount;
                amounts[i % design.cluster_count] +=
                    moment == taken ? amount * MOMENTS_PER_SAMPLE : 0;
            }
        }
        struct gp_bounds bounds = gp_bound(&design, amounts);
        covered += bounds.low <= truth && truth <= bounds.high;
        *width += (bounds.high - bounds.low) / truth / RUNS;
    }
    return covered;
}

static void bounds_hold_the_truth_in_19_runs_of_20_and_narrow_with_more_samples(void **state) {
    (void)state;
    double (*const works[])(double, unsigned short *) = {steady, in_bursts, heavy_tailed,
                                                         with_pauses, in_phases};
    double widths[3];
    for (size_t i = GP_COUNT_OF(works); i-- > 0;) {
        assert_in_range(count_covered(works[i], GP_ENOUGH_SAMPLES, &widths[0]), RUNS * 95 / 100,
                        RUNS);
        assert_in_range(count_covered(works[i], 50, &widths[1]), RUNS * 95 / 100, RUNS);
        assert_in_range(count_covered(works[i], 200, &widths[2]), RUNS * 95 / 100, RUNS);
        assert_true(widths[2] < widths[1] && widths[1] < widths[0]);
    }
    assert_true(widths[2] < 0.05); // Of the steady work.
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(time_between_windows_is_neither_idle_nor_lost),
        SCENE_TEST(a_shared_gpu_is_idle_only_while_every_process_is_recorded),
        SCENE_TEST(a_process_that_ended_before_the_first_stop_was_recorded),
        SCENE_TEST(the_life_of_a_process_that_no_window_saw_is_not_idle_time),
        SCENE_TEST(a_step_that_a_window_cuts_is_no_step),
        SCENE_TEST(estimates_scale_what_was_seen_to_the_time_that_was_sampled),
        SCENE_TEST(brief_processes_that_were_sampled_stand_for_those_that_were_not),
        cmocka_unit_test(bounds_hold_the_truth_in_19_runs_of_20_and_narrow_with_more_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
