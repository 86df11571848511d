// The statistics behind diff, against values from tables and worked by hand.
#include "diff/significance.h"
#include "trace_files.h"

static void students_tail_matches_the_tables(void **state) {
    (void)state;
    assert_float_equal(gp_student_tail(0, 7), 0.5, 1e-6);
    assert_float_equal(gp_student_tail(31.821, 1), 0.01, 1e-5);
    assert_float_equal(gp_student_tail(2.764, 10), 0.01, 1e-5);
    assert_float_equal(gp_student_tail(3.385, 30), 0.001, 1e-5);
}

static void a_trimmed_mean_ignores_one_stall(void **state) {
    (void)state;
    struct gp_estimate plain = gp_estimate_mean((double[]){1, 2, 3, 4, 5}, 5, 0);
    assert_float_equal(plain.ns, 3, 1e-6);
    assert_float_equal(plain.variance, 0.5, 1e-6);
    struct gp_estimate trimmed = gp_estimate_mean((double[]){1, 900, 3, 4, 2}, 5, 0.2);
    assert_float_equal(trimmed.ns, 3, 1e-6);
    assert_float_equal(trimmed.variance, 4.0 / 6, 1e-6);
}

static void a_change_within_the_drift_is_noise_however_steady_the_runs(void **state) {
    (void)state;
    struct gp_estimate before = {.ns = 1000, .variance = 0.01, .freedom = 29, .drift_ns = 30};
    struct gp_estimate after = before;
    after.ns = 1029;
    assert_float_equal(gp_change_p_value(&before, &after), 1, 0);
    after.ns = 1035;
    assert_true(gp_change_p_value(&before, &after) < 1e-6);
    after.variance = 100;
    assert_true(gp_change_p_value(&before, &after) > 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_tail_matches_the_tables),
        cmocka_unit_test(a_trimmed_mean_ignores_one_stall),
        cmocka_unit_test(a_change_within_the_drift_is_noise_however_steady_the_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
