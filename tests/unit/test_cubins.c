// A real cubin's lines and disassembly, as they reach a trace.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "record/cubins/cubin.h"
#include "record/cubins/cubins.h"
#include "trace_files.h"

#define FOLDER GP_SOURCE_DIR "/tests/fixtures/cubins"
#define ID 0xc0de
#define PIECE 1000

struct bench {
    unsigned char cubin[16 << 10];
    size_t size;
    int fd;
    struct gp_writer *writer;
    struct gp_cubins *cubins;
    struct gp_trace *trace;
};

static int set_up(void **state) {
    struct bench *bench = *state = gp_allocate(1, sizeof *bench);
    int fd = open(FOLDER "/sample.cubin", O_RDONLY);
    bench->size = read(fd, bench->cubin, sizeof bench->cubin);
    close(fd);
    bench->fd = memory_file_of("", 0);
    bench->writer = writer_on_file(bench->fd, 0);
    bench->cubins = gp_cubins_create();
    return 0;
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    gp_cubins_free(bench->cubins);
    gp_writer_free(bench->writer);
    gp_trace_close(bench->trace);
    close(bench->fd);
    free(bench);
    return 0;
}

// As two processes would, at once.
static void send_up_to(struct bench *bench, size_t end) {
    for (size_t at = 0; at < 2 * end; at += PIECE) {
        size_t offset = at / (2 * PIECE) * PIECE;
        gp_cubins_add_piece(bench->cubins, ID, bench->size, offset, bench->cubin + offset,
                            GP_MIN(PIECE, end - offset));
    }
}

static int64_t frame_at(struct bench *bench, const char *symbol, uint64_t offset) {
    return gp_gpu_function_frame(gp_cubins_function(bench->cubins, bench->writer, ID, symbol),
                                 bench->writer, offset);
}

static struct gp_trace *read_back(struct bench *bench) {
    struct gp_error error;
    assert_true(gp_writer_finish(bench->writer, &error));
    return bench->trace = trace_of_files((int[]){dup(bench->fd)}, 1);
}

static void each_function_has_its_own_lines(void **state) {
    struct bench *bench = *state;
    send_up_to(bench, bench->size);
    int64_t load = frame_at(bench, "copy", 0x60);
    int64_t store = frame_at(bench, "copy", 0x80);
    int64_t inlined_atomic = frame_at(bench, "_Z5countPi", 0x60);
    int64_t beyond = frame_at(bench, "copy", 0x1000);
    struct gp_trace *trace = read_back(bench);
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, frame, load)->file),
                        "/tmp/demo/sample.cu");
    assert_int_equal(GP_GET(trace, frame, load)->line, 4);
    assert_int_equal(GP_GET(trace, frame, store)->line, 5);
    assert_int_equal(GP_GET(trace, frame, inlined_atomic)->line, 9);
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, frame, inlined_atomic)->function),
                        "count(int*)");
    assert_int_equal(GP_GET(trace, frame, beyond)->line, GP_NULL);
}

static void the_trace_keeps_the_cubin_as_it_came(void **state) {
    struct bench *bench = *state;
    send_up_to(bench, bench->size);
    frame_at(bench, "copy", 0);
    frame_at(bench, "_Z5countPi", 0);
    struct gp_trace *trace = read_back(bench);
    assert_int_equal(gp_trace_count(trace, GP_CUBIN), 1);
    int64_t content = GP_GET(trace, cubin, 0)->content;
    char unpacked[sizeof bench->cubin];
    assert_int_equal(ZSTD_decompress(unpacked, sizeof unpacked, gp_trace_text(trace, content),
                                     gp_trace_text_size(trace, content)),
                     bench->size);
    assert_memory_equal(unpacked, bench->cubin, bench->size);
}

static void half_a_cubin_gives_offsets_and_no_lines(void **state) {
    struct bench *bench = *state;
    send_up_to(bench, bench->size / 2);
    int64_t load = frame_at(bench, "copy", 0x60);
    struct gp_trace *trace = read_back(bench);
    assert_int_equal(GP_GET(trace, frame, load)->address, 0x60);
    assert_int_equal(GP_GET(trace, frame, load)->line, GP_NULL);
    assert_int_equal(gp_trace_count(trace, GP_CUBIN), 0);
}

static void a_damaged_byte_gives_a_line_inside_the_function_or_none(void **state) {
    struct bench *bench = *state;
    size_t still_known = 0;
    for (size_t at = 0; at < bench->size; at += 3) {
        struct gp_cubin cubin;
        bench->cubin[at] ^= 0xff;
        gp_cubin_open(&cubin, bench->cubin, bench->size);
        bench->cubin[at] ^= 0xff;
        const struct gp_cubin_function *copy = gp_cubin_function(&cubin, "copy");
        assert_true(!copy || copy->size < bench->size);
        still_known += copy && gp_cubin_line(&cubin, copy, 0x60);
        gp_cubin_close(&cubin);
    }
    assert_true(still_known > bench->size / 6);
}

// Puts a program that runs the shell command first on $PATH as nvdisasm.
static bool disassemble_with(struct bench *bench, const char *command, struct gp_error *error) {
    char folder[] = "/tmp/gpuperf-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *path = gp_format("%s/nvdisasm", folder);
    int fd = open(path, O_WRONLY | O_CREAT, 0700);
    dprintf(fd, "#!/bin/sh\nPATH=/bin:/usr/bin\n%s\n", command);
    close(fd);
    setenv("PATH", folder, true);
    bool ok = gp_cubins_disassemble(bench->cubins, bench->writer, NULL, NULL, error);
    unlink(path);
    rmdir(folder);
    free(path);
    return ok;
}

static void frames_get_their_instructions_at_the_end(void **state) {
    struct bench *bench = *state;
    send_up_to(bench, bench->size);
    int64_t load = frame_at(bench, "copy", 0x60);
    gp_gpu_function_list(gp_cubins_function(bench->cubins, bench->writer, ID, "copy"),
                         bench->writer);
    struct gp_error error;
    assert_true(disassemble_with(
        bench, "cmp \"$5\" '" FOLDER "/sample.cubin' && cat '" FOLDER "/sample.sass'", &error));
    struct gp_trace *trace = read_back(bench);
    assert_string_equal(gp_trace_text(trace, GP_GET(trace, frame, load)->instruction),
                        "LDG.E R3, desc[UR4][R2.64]");
    assert_int_equal(gp_trace_count(trace, GP_FRAME), 0x180 / GP_INSTRUCTION_BYTES);
}

static void a_disassembler_that_fails_is_named(void **state) {
    struct bench *bench = *state;
    send_up_to(bench, bench->size);
    frame_at(bench, "copy", 0x60);
    struct gp_error error;
    assert_false(disassemble_with(bench, "exit 3", &error));
    assert_non_null(strstr(error.message, "/nvdisasm failed: it ended with status 3"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_function_has_its_own_lines),
        TEST(the_trace_keeps_the_cubin_as_it_came),
        TEST(half_a_cubin_gives_offsets_and_no_lines),
        TEST(a_damaged_byte_gives_a_line_inside_the_function_or_none),
        TEST(frames_get_their_instructions_at_the_end),
        TEST(a_disassembler_that_fails_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
