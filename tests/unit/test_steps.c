// Steps from ranges and from the sequence of launches. In a script, each letter launches a kernel
// of that name for 100 ns, on the second stream if it is a capital.
#include <ctype.h>

#include "made_program.h"
#include "steps/steps.h"

static void play(struct made_program *program, const char *script, int times) {
    for (int i = 0; i < times; i++) {
        for (const char *letter = script; *letter; letter++) {
            program->stream = program->streams[isupper(*letter) != 0];
            program_launch(program, (char[]){*letter, 0}, 100);
        }
        program_sync(program);
        program->now_ns += 50;
    }
}

static const struct gp_steps *finish(struct made_program *program, const char *step) {
    program_finish(program, step);
    return gp_selection_steps(program->selection);
}

static void expect_loop(const char *set_up, const char *body, int times, const char *ending) {
    struct made_program program = program_begin();
    play(&program, set_up, 1);
    play(&program, body, times);
    play(&program, ending, 1);
    const struct gp_steps *steps = finish(&program, NULL);
    assert_int_equal(steps->count, times);
    for (int i = 0; i < times; i++) {
        assert_int_equal(steps->items[i].launches_from, 1 + strlen(set_up) + i * strlen(body));
        assert_int_equal(steps->items[i].work_count, strlen(body));
    }
    program_free(&program);
}

static void a_loop_is_found_between_its_set_up_and_its_ending(void **state) {
    (void)state;
    expect_loop("", "abc", 3, "");
    expect_loop("xyz", "abc", 20, "w");
    expect_loop("x", "a", 50, "");
    expect_loop("xy", "aBaCd", 20, "");
    expect_loop("xcc", "aabc", 20, "");
}

static void layers_are_not_steps(void **state) {
    (void)state;
    expect_loop("x", "eababababababababhs", 10, "");
    expect_loop("", "ababababababababhs", 10, "");
    expect_loop("", "eababababababablcdcdcdcdcdcdcdo", 5, "");
}

static void a_loop_needs_no_kernel_that_comes_just_once(void **state) {
    (void)state;
    expect_loop("", "aaaaabbbbb", 12, "");
    expect_loop("x", "aabbab", 12, "");
}

static void a_chore_every_tenth_step_is_part_of_that_step(void **state) {
    (void)state;
    for (int phase = 0; phase < 10; phase += 9) {
        struct made_program program = program_begin();
        for (int i = 0; i < 100; i++) {
            play(&program, i % 10 == phase ? "abcdl" : "abcd", 1);
        }
        const struct gp_steps *steps = finish(&program, NULL);
        assert_int_equal(steps->count, 100);
        assert_int_equal(steps->items[10 + phase].work_count, 5);
        program_free(&program);
    }
}

static void a_sequence_that_does_not_repeat_has_no_steps(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        struct made_program program = program_begin();
        uint64_t random = seed;
        for (uint64_t i = 0; i < 200 * seed; i++) {
            play(&program, (char[]){(char)('a' + next_random_bits(&random) % (2 + seed)), 0}, 1);
        }
        assert_int_equal(finish(&program, NULL)->count, 0);
        program_free(&program);
    }
}

static void replays_of_a_graph_are_steps(void **state) {
    (void)state;
    struct made_program program = program_begin();
    play(&program, "abab", 3);
    for (int i = 0; i < 30; i++) {
        int64_t call = program_call(&program, "cudaGraphLaunch");
        for (int node = 0; node < 4; node++) {
            program_run(&program, call, node % 2 ? "b" : "a", 100, node);
        }
    }
    const struct gp_steps *steps = finish(&program, NULL);
    assert_int_equal(steps->count, 30);
    assert_int_equal(gp_step_wall_ns(&steps->items[7]), 400);
    program_free(&program);
}

static void slow_first_steps_are_warm_up_and_a_later_one_is_not(void **state) {
    (void)state;
    struct made_program program = program_begin();
    for (int i = 0; i < 10; i++) {
        program_launch(&program, "a", 100);
        program_launch(&program, "b", i < 2 || i == 6 ? 5000 : 100);
    }
    const struct gp_steps *steps = finish(&program, NULL);
    for (int i = 0; i < 10; i++) {
        assert_int_equal(steps->items[i].is_warm_up, i < 2);
    }
    program_free(&program);
}

static void a_marked_step_lasts_until_its_work_is_done(void **state) {
    (void)state;
    struct made_program program = program_begin();
    const char *names[] = {"ProfilerStep#7", "ProfilerStep#8", "ProfilerStep#9"};
    for (int i = 0; i < 3; i++) {
        int64_t start_ns = program.now_ns;
        program_launch(&program, "a", i == 1 ? 9000 : 1000);
        program_range(&program, start_ns, GP_SOURCE_ANNOTATION, names[i], GP_NULL);
    }
    const struct gp_steps *steps = finish(&program, NULL);
    assert_int_equal(steps->count, 3);
    assert_int_equal(steps->items[1].number, 8);
    assert_int_equal(gp_step_wall_ns(&steps->items[1]), 9000);
    assert_int_equal(gp_step_wall_ns(&steps->items[2]), 1000);
    program_free(&program);
}

static void a_named_step_may_carry_a_number_and_never_nests(void **state) {
    (void)state;
    struct made_program program = program_begin();
    const char *names[] = {"batch 1", "batch#2", "batches"};
    for (int i = 0; i < 3; i++) {
        int64_t start_ns = program.now_ns;
        program_launch(&program, "a", 5);
        program_range(&program, start_ns + 1, GP_SOURCE_ANNOTATION, names[i], GP_NULL);
        program_range(&program, start_ns, GP_SOURCE_ANNOTATION, names[i], GP_NULL);
    }
    assert_int_equal(finish(&program, "batch")->count, 2);
    program_free(&program);
}

static void too_many_iterations_share_steps_and_none_is_lost(void **state) {
    (void)state;
    struct made_program program = program_begin();
    play(&program, "a", GP_MOST_STEPS + 10);
    const struct gp_steps *steps = finish(&program, NULL);
    assert_int_equal(steps->count, GP_MOST_STEPS / 2 + 5);
    assert_int_equal(steps->items[steps->count - 1].work_count, 2);
    program_free(&program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_found_between_its_set_up_and_its_ending),
        cmocka_unit_test(layers_are_not_steps),
        cmocka_unit_test(a_loop_needs_no_kernel_that_comes_just_once),
        cmocka_unit_test(a_chore_every_tenth_step_is_part_of_that_step),
        cmocka_unit_test(a_sequence_that_does_not_repeat_has_no_steps),
        cmocka_unit_test(replays_of_a_graph_are_steps),
        cmocka_unit_test(slow_first_steps_are_warm_up_and_a_later_one_is_not),
        cmocka_unit_test(a_marked_step_lasts_until_its_work_is_done),
        cmocka_unit_test(a_named_step_may_carry_a_number_and_never_nests),
        cmocka_unit_test(too_many_iterations_share_steps_and_none_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
