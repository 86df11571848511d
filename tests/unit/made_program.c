// Keeps the clocks of a made-up host and GPU, and writes their rows.
#include "made_program.h"

struct made_program program_begin(void) {
    struct made_program program = {.fd = memory_file_of("", 0), .stack = GP_NULL, .now_ns = 1000};
    struct gp_writer *writer = program.writer = writer_on_file(program.fd, 0);
    program.process = gp_define(writer, &GP_ROW(process, .pid = 1));
    for (int i = 0; i < 2; i++) {
        program.threads[i] =
            gp_define(writer, &GP_ROW(thread, .process = program.process, .tid = i));
        program.streams[i] =
            gp_define(writer, &GP_ROW(stream, .process = program.process, .number = i));
    }
    program.thread = program.threads[0];
    program.stream = program.streams[0];
    return program;
}

int64_t program_call(struct made_program *program, const char *name) {
    gp_write(program->writer, program->process,
             &GP_ROW(api, .start = program->now_ns, .duration = 10,
                     .correlation = ++program->correlation,
                     .name = gp_writer_text(program->writer, name), .thread = program->thread,
                     .stack = program->stack));
    program->now_ns += 10;
    return program->correlation;
}

void program_run(struct made_program *program, int64_t call, const char *name, int64_t duration_ns,
                 int64_t node) {
    int64_t *end_ns = &program->stream_ends_ns[program->stream == program->streams[1]];
    int64_t start_ns = GP_MAX(*end_ns, program->now_ns);
    *end_ns = start_ns + duration_ns;
    gp_write(program->writer, program->process,
             &GP_ROW(kernel, .start = start_ns, .duration = duration_ns, .correlation = call,
                     .name = gp_writer_text(program->writer, name), .stream = program->stream,
                     .graph = node == GP_NULL ? GP_NULL : 1, .node = node));
}

void program_launch(struct made_program *program, const char *name, int64_t duration_ns) {
    program_run(program, program_call(program, "cudaLaunchKernel"), name, duration_ns, GP_NULL);
}

void program_sync(struct made_program *program) {
    int64_t end_ns = GP_MAX(program->stream_ends_ns[0], program->stream_ends_ns[1]);
    program->now_ns = GP_MAX(program->now_ns, end_ns);
}

void program_range(struct made_program *program, int64_t start_ns, const char *source,
                   const char *name, int64_t sequence) {
    gp_write(program->writer, program->process,
             &GP_ROW(range, .start = start_ns, .duration = program->now_ns - start_ns,
                     .name = gp_writer_text(program->writer, name), .thread = program->thread,
                     .source = gp_writer_text(program->writer, source), .sequence = sequence));
}

void program_finish(struct made_program *program, const char *step) {
    struct gp_error error;
    finish_and_free_writer(program->writer);
    program->trace = trace_of_files(&program->fd, 1);
    program->selection =
        gp_selection_create(program->trace, &(struct gp_selection_request){.step = step}, &error);
    assert_non_null(program->selection);
}

void program_free(struct made_program *program) {
    gp_selection_free(program->selection);
    gp_trace_close(program->trace);
}
