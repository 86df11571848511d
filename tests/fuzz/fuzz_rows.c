// Fuzzes the writer, the reader and the commands with well-formed traces of senseless rows, which
// changes to a compressed file seldom give. The input is a list of rows: a kind, then its fields.
#include <sys/mman.h>

#include "gpuperf/writer.h"
#include "read_everything.h"

struct input {
    const uint8_t *next;
    const uint8_t *end;
};

static uint8_t take_byte(struct input *input) {
    return input->next < input->end ? *input->next++ : 0;
}

// Mostly small, so that ids match and times overlap; otherwise at an edge.
static int64_t take_number(struct input *input) {
    static const int64_t edges[] = {
        GP_NULL,
        -1,
        INT64_MAX,
        INT64_MIN + 1,
        GP_TIME_LIMIT - 1,
        1 - GP_TIME_LIMIT,
        GP_DURATION_LIMIT - 1,
        INT32_MAX,
        UINT32_MAX,
        INT64_C(0x7FF0) << 48, // An infinite real.
    };
    uint8_t byte = take_byte(input);
    if (byte < 128) {
        return byte < 64 ? byte % 8 : byte * 100;
    }
    return byte < 192 ? edges[byte % GP_COUNT_OF(edges)] : INT64_C(1) << (byte % 63);
}

static int64_t take_text(struct input *input, struct gp_writer *writer) {
    static const char *const words[] = {
        NULL,
        "",
        GP_SOURCE_ANNOTATION,
        GP_SOURCE_OPERATOR,
        GP_WAIT_STREAM,
        GP_WAIT_RECORD,
        GP_ALLOCATE,
        "cudaLaunchKernel",
        "void a::f<b<int>, 2>(float*)",
        "{\"a\": [1]}",
    };
    size_t choice = take_byte(input) % 48;
    if (choice < GP_COUNT_OF(words)) {
        return gp_writer_text(writer, words[choice]);
    }
    size_t size = GP_MIN(choice - GP_COUNT_OF(words), (size_t)(input->end - input->next));
    input->next += size;
    return gp_writer_bytes(writer, (const char *)input->next - size, size);
}

static void add_row(struct input *input, struct gp_writer *writer) {
    uint8_t byte = take_byte(input);
    enum gp_kind kind = GP_RECORDING + (byte & 63) % (GP_KIND_COUNT - GP_RECORDING);
    int64_t row[GP_MOST_FIELDS];
    for (int field = 0; field < gp_kinds[kind].field_count; field++) {
        bool is_text = gp_kinds[kind].fields[field].type == GP_TYPE_TEXT;
        row[field] = is_text ? take_text(input, writer) : take_number(input);
    }
    if (gp_kinds[kind].class == GP_CLASS_DEFINITION) {
        gp_writer_define(writer, kind, row);
    } else {
        gp_writer_add(writer, kind, gp_is_streamed(kind) ? byte >> 7 : GP_NULL, row);
    }
    if (byte & 64) {
        gp_writer_flush(writer);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {data, data + size};
    uint8_t choice = take_byte(&input);
    struct gp_error error;
    int fd = memfd_create("trace", MFD_CLOEXEC);
    struct gp_writer *writer = gp_writer_create(fd, 0, &error);
    require(writer);
    while (input.next < input.end) {
        add_row(&input, writer);
    }
    require(gp_writer_finish(writer, &error));
    gp_writer_free(writer);
    read_everything(fd, choice);
    return 0;
}
