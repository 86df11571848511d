// Sets a scene up, and captures what the reports print about it.
#include "scene.h"

int set_up_scene(void **state) {
    struct scene *scene = gp_allocate(1, sizeof *scene);
    scene->fd = memory_file_of("", 0);
    struct gp_writer *writer = scene->writer = writer_on_file(scene->fd, 0);
    int64_t recording = gp_define(writer, &GP_ROW(recording, .start = 0));
    scene->process = gp_define(writer, &GP_ROW(process, .recording = recording, .pid = 100));
    scene->device =
        gp_define(writer, &GP_ROW(device, .ordinal = 0, .name = gp_writer_text(writer, "H100"),
                                  .compute_major = 9, .compute_minor = 0, .threads_per_sm = 2048,
                                  .registers_per_sm = 65536, .shared_per_sm = 233472));
    for (int i = 0; i < 2; i++) {
        scene->threads[i] =
            gp_define(writer, &GP_ROW(thread, .process = scene->process, .tid = 101 + i));
        scene->streams[i] =
            gp_define(writer, &GP_ROW(stream, .process = scene->process, .device = scene->device,
                                      .context = 1, .number = 7 + i));
    }
    *state = scene;
    return 0;
}

int tear_down_scene(void **state) {
    struct scene *scene = *state;
    trace_of_scene(scene);
    gp_trace_close(scene->trace);
    free(scene->printed);
    free(scene);
    return 0;
}

const struct gp_trace *trace_of_scene(struct scene *scene) {
    if (scene->writer) {
        finish_and_free_writer(scene->writer);
        scene->writer = NULL;
        scene->trace = trace_of_files(&scene->fd, 1);
    }
    return scene->trace;
}

const char *answer_query(struct scene *scene, const struct query *query) {
    struct gp_selection_request request = {.time = query->time, .filters = query->filters};
    while (request.filter_count < GP_COUNT_OF(query->filters) &&
           query->filters[request.filter_count]) {
        request.filter_count++;
    }
    struct gp_error error;
    struct gp_selection *selection = gp_selection_create(trace_of_scene(scene), &request, &error);
    assert_non_null(selection);
    free(scene->printed);
    size_t size;
    struct gp_listing listing = {.stream = open_memstream(&scene->printed, &size),
                                 .format = query->format,
                                 .width = query->width ? query->width : 100};
    if (query->is_info) {
        gp_print_info(selection, &listing);
    } else if (query->sort) {
        struct gp_report_request report = {query->sort, query->fields, query->order};
        assert_true(gp_print_report(selection, &report, &listing, &error));
    } else {
        gp_print_overview(selection, &listing);
    }
    fclose(listing.stream);
    gp_selection_free(selection);
    return scene->printed;
}

void assert_has_text(const char *whole, const char *part) {
    if (!strstr(whole, part)) {
        fail_msg("expected\n%s\nwithin\n%s", part, whole);
    }
}
