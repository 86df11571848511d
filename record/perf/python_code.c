// Copies strings and line tables out of the interpreter. They can be freed as they are read, so
// every size is checked.
#include "python_code.h"

#include "../utf8.h"
#include "python_lines.h"
#include "remote.h"

#define LONGEST_STRING 1024
#define LONGEST_TABLE (4 << 20)
#define MOST_CODES 65536

struct gp_python_code {
    const char *function;
    const char *file;
    struct gp_buffer lines;
};

static const char *read_string(struct gp_python_codes *codes, const struct python_layout *layout,
                               pid_t tid, uint64_t address) {
    unsigned char head[PYTHON_STRING_STATE + sizeof(uint32_t)];
    if (gp_read_remote(tid, address, head, sizeof head) != sizeof head) {
        return NULL;
    }
    uint32_t state = gp_int_at(head, PYTHON_STRING_STATE);
    size_t width = PYTHON_STRING_WIDTH(state);
    size_t length = GP_MIN(gp_word_at(head, PYTHON_LENGTH), LONGEST_STRING);
    unsigned char characters[4 * LONGEST_STRING];
    address += state & PYTHON_STRING_IS_ASCII ? layout->ascii : layout->wide;
    if (!(state & PYTHON_STRING_IS_COMPACT) || width > sizeof(uint32_t) ||
        gp_read_remote(tid, address, characters, length * width) != (ssize_t)(length * width)) {
        return NULL;
    }
    char text[4 * LONGEST_STRING];
    char *end = text;
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;
        memcpy(&character, characters + i * width, width);
        end = put_python_character(end, character);
    }
    int64_t id = gp_intern(&codes->texts, text, end - text);
    return codes->texts.entries.items[id].bytes;
}

static bool read_table(pid_t tid, uint64_t address, struct gp_buffer *table) {
    size_t size = gp_remote_word(tid, address + PYTHON_LENGTH);
    return size <= LONGEST_TABLE &&
           (!size || gp_read_remote(tid, address + PYTHON_BYTES_CONTENT,
                                    gp_buffer_extend(table, size), size) == (ssize_t)size);
}

static void forget_codes(struct gp_python_codes *codes) {
    for (size_t i = 0; i < codes->known.count; i++) {
        free(codes->known.items[i].lines.bytes);
    }
    codes->known.count = 0;
    gp_interner_free(&codes->keys);
    codes->keys = (struct gp_interner){0};
}

bool gp_python_place(struct gp_python_codes *codes, const struct python_layout *layout, pid_t tid,
                     int64_t space, const struct gp_python_object *code, int offset,
                     struct gp_python_place *place) {
    struct {
        uint64_t space, name, file, table;
        int32_t first_line, version;
    } key = {space,
             gp_word_at(code->bytes, layout->name),
             gp_word_at(code->bytes, layout->file),
             gp_word_at(code->bytes, layout->line_table),
             gp_int_at(code->bytes, layout->first_line),
             layout->code_version ? gp_int_at(code->bytes, layout->code_version) : 0};
    int64_t position = gp_interner_find(&codes->keys, &key, sizeof key);
    if (position < 0) {
        struct gp_python_code added = {.function = read_string(codes, layout, tid, key.name),
                                       .file = read_string(codes, layout, tid, key.file)};
        if (!added.function || !added.file || !read_table(tid, key.table, &added.lines)) {
            free(added.lines.bytes);
            return false;
        }
        if (codes->known.count == MOST_CODES) {
            forget_codes(codes);
        }
        position = gp_intern(&codes->keys, &key, sizeof key);
        GP_PUSH(codes->known, added);
    }
    const struct gp_python_code *known = &codes->known.items[position];
    int minor = (int)strtol(layout->version + strlen("3."), NULL, 10);
    *place = (struct gp_python_place){known->function, known->file,
                                      gp_python_line(minor, &known->lines, key.first_line, offset)};
    return true;
}

void gp_python_codes_free(struct gp_python_codes *codes) {
    forget_codes(codes);
    gp_interner_free(&codes->texts);
    free(codes->known.items);
}
