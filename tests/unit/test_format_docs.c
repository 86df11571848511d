// The tables at the end of docs/format.md are the schema's. With --update, this rewrites them.
#include <stdio.h>

#include "trace_files.h"

#define PAGE GP_SOURCE_DIR "/docs/format.md"
#define MARKER "<!-- The rest is generated: build/tests/unit/test_format_docs --update -->\n"

static void print_kind(FILE *page, enum gp_kind kind) {
    static const char *const classes[] = {
        [GP_CLASS_INDEX] = "index",         [GP_CLASS_DEFINITION] = "definition",
        [GP_CLASS_NOTE] = "note",           [GP_CLASS_GPU_WORK] = "GPU work",
        [GP_CLASS_CPU_EVENT] = "CPU event", [GP_CLASS_DETAIL] = "detail",
    };
    static const char *const encodings[] = {
        [GP_ENCODING_PLAIN] = "plain", [GP_ENCODING_DELTA] = "delta", [GP_ENCODING_GAP] = "gap"};
    const struct gp_kind_info *info = &gp_kinds[kind];
    fprintf(page, "\n### %d: %s (%s)\n\n%s.\n\n", kind, info->name, classes[info->class],
            info->meaning);
    fputs("| Id | Field | Type | Encoding | Role | Meaning |\n|---|---|---|---|---|---|\n", page);
    for (int i = 0; i < info->field_count; i++) {
        const struct gp_field *field = &info->fields[i];
        const char *role = gp_role_names[field->role];
        fprintf(page, "| %d | `%s` | %s | %s | %s | %s |\n", field->id, field->name,
                gp_types[field->type].name, encodings[field->encoding], role ? role : "",
                field->meaning);
    }
}

static char *read_page(void) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *page = fopen(PAGE, "re");
    assert_non_null(page);
    assert_true(getdelim(&text, &capacity, '\0', page) > 0);
    fclose(page);
    return text;
}

static void print_updated(FILE *page, const char *old_text) {
    const char *marker = strstr(old_text, MARKER);
    fprintf(page, "%.*s" MARKER, marker ? (int)(marker - old_text) : (int)strlen(old_text),
            old_text);
    for (int kind = 0; kind < GP_KIND_COUNT; kind++) {
        print_kind(page, kind);
    }
}

static void the_page_lists_the_schema_as_it_is(void **state) {
    (void)state;
    char *text = read_page();
    char *expected = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&expected, &size);
    print_updated(page, text);
    fclose(page);
    bool is_current = strcmp(text, expected) == 0;
    free(expected);
    free(text);
    if (!is_current) {
        fail_msg("docs/format.md is stale; run build/tests/unit/test_format_docs --update");
    }
}

static bool update_page(void) {
    char *text = read_page();
    FILE *page = fopen(PAGE, "we");
    if (page) {
        print_updated(page, text);
    }
    free(text);
    return page && fclose(page) == 0;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--update") == 0) {
        return update_page() ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_lists_the_schema_as_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
