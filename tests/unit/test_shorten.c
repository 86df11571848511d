// Names are shortened to what tells them apart.
#include "table/shorten.h"
#include "trace_files.h"

static void assert_shortened(const char *first, const char *second, int width,
                             const char *first_shown, const char *second_shown) {
    char *names[] = {gp_format("%s", first), gp_format("%s", second)};
    gp_shorten(names, 2, 1, width, true);
    assert_string_equal(names[0], first_shown);
    assert_string_equal(names[1], second_shown);
    free(names[0]);
    free(names[1]);
}

static void return_types_namespaces_and_parameters_go(void **state) {
    (void)state;
    assert_shortened("void ops::(anonymous namespace)::scale<std::pair<int, int> >(int*)",
                     "fill(float*, int)", 40, "scale<pair<int, int>>", "fill");
}

static void overloads_keep_their_parameters(void **state) {
    (void)state;
    assert_shortened("fill(int*)", "fill(float*)", 40, "fill(int*)", "fill(float*)");
}

static void long_templates_keep_the_arguments_that_differ(void **state) {
    (void)state;
    assert_shortened("void at::each<4, at::array<char*, 3ul>, at::AddFunctor<float> >(int)",
                     "void at::each<4, at::array<char*, 3ul>, at::MulFunctor<float> >(int)", 19,
                     "each<AddFunctor..>", "each<MulFunctor..>");
}

static void names_that_differ_in_the_middle_show_the_middle(void **state) {
    (void)state;
    assert_shortened("sm90_xmma_gemm_bf16_tn_tile128_warpgroup_execute_segment_k_off",
                     "sm90_xmma_gemm_bf16_tn_tile256_warpgroup_execute_segment_k_off", 24,
                     "sm90_xmm..tile128_warp..", "sm90_xmm..tile256_warp..");
}

static void any_names_fit_and_stay_distinct(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", "::", "<", ">", "(", ")", " ", "é", "long_word_"};
    uint64_t random = 1;
    for (int width = 12; width < 60; width++) {
        char *originals[40];
        char *names[40];
        for (int i = 0; i < 40; i++) {
            struct gp_buffer name = {0};
            for (uint64_t count = next_random_bits(&random) % 30; count > 0; count--) {
                const char *piece = pieces[next_random_bits(&random) % GP_COUNT_OF(pieces)];
                gp_buffer_append(&name, piece, strlen(piece));
            }
            gp_buffer_append(&name, "", 1);
            originals[i] = (char *)name.bytes;
            names[i] = gp_format("%s", originals[i]);
        }
        gp_shorten(names, 40, 1, width, true);
        for (int i = 0; i < 40; i++) {
            assert_in_range(gp_text_width(names[i]), 0, width);
            for (int j = i + 1; j < 40; j++) {
                assert_int_equal(strcmp(names[i], names[j]) == 0,
                                 strcmp(originals[i], originals[j]) == 0);
            }
            free(names[i]);
            free(originals[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(return_types_namespaces_and_parameters_go),
        cmocka_unit_test(overloads_keep_their_parameters),
        cmocka_unit_test(long_templates_keep_the_arguments_that_differ),
        cmocka_unit_test(names_that_differ_in_the_middle_show_the_middle),
        cmocka_unit_test(any_names_fit_and_stay_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
