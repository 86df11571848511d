// A few hand-made rows, put through the real writer, reader and report code.
#ifndef GPUPERF_TESTS_SCENE_H
#define GPUPERF_TESTS_SCENE_H

#include "gpuperf/report.h"
#include "trace_files.h"

// It starts at time 0, with one process (pid 100) that has threads 101 and 102, and streams 7 and 8
// of one context on one H100.
struct scene {
    int fd;
    struct gp_writer *writer; // NULL once something has been printed.
    struct gp_trace *trace;
    int64_t process;
    int64_t threads[2];
    int64_t streams[2];
    int64_t device;
    char *printed;
};

int set_up_scene(void **state);
int tear_down_scene(void **state);
#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up_scene, tear_down_scene)

// Each adds a row, on the first thread or stream unless the trailing fields say otherwise.
#define ADD_ROW(scene, kind, text, from, length, ...)                                      \
    gp_write((scene)->writer, (scene)->process,                                            \
             &GP_ROW(kind, .name = gp_writer_text((scene)->writer, text), .start = (from), \
                     .duration = (length), __VA_ARGS__))
#define ADD_WORK(scene, kind, text, from, length, id, ...)                                       \
    ADD_ROW(scene, kind, text, from, length, .correlation = (id), .stream = (scene)->streams[0], \
            __VA_ARGS__)
#define ADD_CALL(scene, text, from, length, id, ...)                                            \
    ADD_ROW(scene, api, text, from, length, .correlation = (id), .thread = (scene)->threads[0], \
            __VA_ARGS__)
#define ADD_RANGE(scene, text, from, length, ...)                            \
    ADD_ROW(scene, range, text, from, length, .thread = (scene)->threads[0], \
            .source = gp_writer_text((scene)->writer, GP_SOURCE_ANNOTATION), __VA_ARGS__)

// Finishes the trace if need be, and opens it.
const struct gp_trace *trace_of_scene(struct scene *scene);

struct query {
    const char *sort; // NULL for the overview.
    const char *fields;
    const char *order;
    const char *time;
    const char *filters[3];
    bool is_info;
    enum gp_format format;
    int width; // 0 for 100.
};

// What the command prints, which is good until the next query.
const char *answer_query(struct scene *scene, const struct query *query);
#define ANSWER(scene, ...) answer_query(scene, &(struct query){__VA_ARGS__})
#define CSV_ANSWER(scene, ...) ANSWER(scene, .format = GP_FORMAT_CSV, __VA_ARGS__)

void assert_has_text(const char *whole, const char *part);

#endif
