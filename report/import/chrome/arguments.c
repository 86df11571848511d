// Sorts the members of an event's "args" into facts, noise, and the rest, which is kept as JSON.
#include "event.h"
#include "import/decimal.h"

#define LONGEST_ARGUMENTS (1 << 20)
#define FACT(member) ((int)(offsetof(struct gp_event_facts, member) / sizeof(int64_t)))
#define NOISE (-1)

static const struct known_argument {
    const char *key;
    int fact;
    bool is_triple;
    bool suits_range; // A range has a field for it too.
} known_arguments[] = {
    {.key = "External id", .fact = FACT(external), .suits_range = true},
    {.key = "external id", .fact = FACT(external), .suits_range = true},
    {.key = "Sequence number", .fact = FACT(sequence), .suits_range = true},
    {.key = "unfinished", .fact = FACT(unfinished), .suits_range = true},
    {.key = "correlation", .fact = FACT(correlation)},
    {.key = "process", .fact = FACT(process)},
    {.key = "device", .fact = FACT(device)},
    {.key = "context", .fact = FACT(context)},
    {.key = "stream", .fact = FACT(stream)},
    {.key = "graph id", .fact = FACT(graph)},
    {.key = "graph node id", .fact = FACT(node)},
    {.key = "grid", .fact = FACT(grid), .is_triple = true},
    {.key = "block", .fact = FACT(block), .is_triple = true},
    {.key = "cluster", .fact = FACT(cluster), .is_triple = true},
    {.key = "registers per thread", .fact = FACT(registers)},
    {.key = "shared memory", .fact = FACT(shared)},
    {.key = "bytes", .fact = FACT(bytes)},
    {.key = "result", .fact = FACT(result)},
    {.key = "event_id", .fact = FACT(event)},
    {.key = "wait_on_cuda_event_id", .fact = FACT(awaited_event)},
    {.key = "wait_on_stream", .fact = FACT(awaited_stream)},
    {.key = "wait_on_cuda_event_record_corr_id", .fact = FACT(awaited_correlation)},
    {.key = "end tid", .fact = FACT(end_tid), .suits_range = true},
    {.key = "Bytes", .fact = FACT(memory_bytes)},
    {.key = "Addr", .fact = FACT(memory_address)},
    {.key = "Device Id", .fact = FACT(memory_device)},
    {.key = "Device Type", .fact = FACT(memory_device_type)},
    {.key = "queued", .fact = FACT(queued)},
    // Kineto's serial numbers, which would make every event's arguments a new text.
    {.key = "Ev Idx", .fact = NOISE},
    {.key = "Profiler Event Index", .fact = NOISE},
    {.key = "Record function id", .fact = NOISE},
    {.key = "Python id", .fact = NOISE},
    {.key = "Python parent id", .fact = NOISE},
    {.key = "external ts", .fact = NOISE},
    // What follows from other fields.
    {.key = "cbid", .fact = NOISE},
    {.key = "cuda_sync_kind", .fact = NOISE},
    {.key = "Trace name", .fact = NOISE},
    {.key = "Trace iteration", .fact = NOISE},
    {.key = "blocks per SM", .fact = NOISE},
    {.key = "warps per SM", .fact = NOISE},
    {.key = "est. achieved occupancy %", .fact = NOISE},
    {.key = "memory bandwidth (GB/s)", .fact = NOISE},
};

static size_t home_of(struct gp_chars word) {
    const unsigned char *bytes = (const unsigned char *)word.bytes;
    return (31 * word.size + 7 * bytes[0] + bytes[word.size - 1]) % GP_WORD_SLOTS;
}

void gp_index_word(struct gp_word_index *index, const char *word, size_t row) {
    size_t slot = home_of(gp_chars_of(word));
    while (index->rows[slot]) {
        slot = (slot + 1) % GP_WORD_SLOTS;
    }
    index->rows[slot] = row + 1;
    index->words[slot] = gp_chars_of(word);
}

int gp_find_word(const struct gp_word_index *index, struct gp_chars word) {
    if (!word.size) {
        return -1;
    }
    for (size_t slot = home_of(word); index->rows[slot]; slot = (slot + 1) % GP_WORD_SLOTS) {
        const struct gp_chars *known = &index->words[slot];
        if (known->size == word.size && memcmp(known->bytes, word.bytes, word.size) == 0) {
            return index->rows[slot] - 1;
        }
    }
    return -1;
}

void gp_arguments_start(struct gp_argument_reader *reader) {
    *reader = (struct gp_argument_reader){0};
    for (size_t row = 0; row < GP_COUNT_OF(known_arguments); row++) {
        gp_index_word(&reader->index, known_arguments[row].key, row);
    }
    gp_arguments_reset(reader);
}

void gp_arguments_reset(struct gp_argument_reader *reader) {
    reader->text.size = 0;
    reader->scalars.size = 0;
    reader->is_too_long = false;
    reader->json = (struct gp_json){.output = &reader->text};
}

static void append_terminated(struct gp_buffer *buffer, struct gp_chars text) {
    size_t size = strnlen(text.bytes, text.size);
    unsigned char *copy = gp_buffer_extend(buffer, size + 1);
    memcpy(copy, text.bytes, size);
    copy[size] = '\0';
}

static void set_key(struct gp_argument_reader *reader, struct gp_chars key) {
    reader->key.size = 0;
    append_terminated(&reader->key, key);
}

static bool is_nvtx_detail(const char *key) {
    return strcmp(key, "domain") == 0 || strcmp(key, "category") == 0 ||
           strcmp(key, "payload") == 0;
}

static void write_token(struct gp_json *json, const char *key, const struct gp_token *token) {
    if (!json->depth) {
        gp_json_begin_object(json, NULL);
    }
    if (token->type == GP_TOKEN_OBJECT) {
        gp_json_begin_object(json, key);
    } else if (token->type == GP_TOKEN_ARRAY) {
        gp_json_begin_array(json, key);
    } else if (token->type == GP_TOKEN_END) {
        gp_json_end(json);
    } else if (token->type == GP_TOKEN_STRING) {
        gp_json_bytes(json, key, token->text.bytes, token->text.size);
    } else {
        gp_json_key(json, key);
        gp_put_bytes(json->output, token->text.bytes, token->text.size);
    }
}

static void keep(struct gp_argument_reader *reader, const struct gp_token *token, int depth) {
    const char *key = reader->key.size ? (const char *)reader->key.bytes : NULL;
    reader->key.size = 0;
    reader->is_too_long |=
        reader->text.size + reader->scalars.size + token->text.size > LONGEST_ARGUMENTS;
    if (reader->is_too_long) {
        return;
    }
    if (depth == 0 && key && (token->type == GP_TOKEN_STRING || token->type == GP_TOKEN_NUMBER)) {
        append_terminated(&reader->scalars, gp_chars_of(key));
        append_terminated(&reader->scalars, token->text);
        if (reader->is_own && is_nvtx_detail(key)) {
            return;
        }
    }
    write_token(&reader->json, key, token);
}

// Returns false if the value does not have the form that the fact needs.
static bool take_fact(struct gp_argument_reader *reader, const struct gp_token *token, int depth,
                      struct gp_event *event) {
    const struct known_argument *known = &known_arguments[reader->known];
    if (known->fact == NOISE) {
        return true;
    }
    if (!known->is_triple) {
        int64_t value = gp_parse_integer(token->text);
        event->fact_list[known->fact] = gp_known_or(value, event->fact_list[known->fact]);
        return value != GP_NULL;
    }
    if (depth == 1 && reader->item < 3) {
        event->fact_list[known->fact + reader->item++] = gp_parse_integer(token->text);
    }
    return depth > 0 || token->type == GP_TOKEN_ARRAY || token->type == GP_TOKEN_END;
}

void gp_arguments_take(struct gp_argument_reader *reader, const struct gp_token *token, int depth,
                       struct gp_event *event) {
    if (token->type == GP_TOKEN_KEY) {
        if (depth == 0) {
            reader->known = gp_find_word(&reader->index, token->text);
            reader->item = 0;
        }
        if (reader->known < 0) {
            set_key(reader, token->text);
        }
    } else if (reader->known < 0) {
        keep(reader, token, depth);
    } else if (!take_fact(reader, token, depth, event)) {
        set_key(reader, gp_chars_of(known_arguments[reader->known].key));
        reader->known = -1;
        keep(reader, token, depth);
    }
}

static void keep_integer(struct gp_argument_reader *reader, int64_t value, int depth) {
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%lld", (long long)value);
    keep(reader, &(struct gp_token){.type = GP_TOKEN_NUMBER, .text = gp_chars_of(digits)}, depth);
}

void gp_arguments_restore_facts(struct gp_argument_reader *reader, const struct gp_event *event) {
    for (size_t row = 0; row < GP_COUNT_OF(known_arguments); row++) {
        const struct known_argument *known = &known_arguments[row];
        if (known->fact == NOISE || known->suits_range ||
            event->fact_list[known->fact] == GP_NULL) {
            continue;
        }
        const int64_t *values = &event->fact_list[known->fact];
        set_key(reader, gp_chars_of(known->key));
        if (!known->is_triple) {
            keep_integer(reader, values[0], 0);
            continue;
        }
        keep(reader, &(struct gp_token){.type = GP_TOKEN_ARRAY}, 0);
        for (int i = 0; i < 3 && values[i] != GP_NULL; i++) {
            keep_integer(reader, values[i], 1);
        }
        keep(reader, &(struct gp_token){.type = GP_TOKEN_END}, 0);
    }
}

int64_t gp_arguments_finish(struct gp_argument_reader *reader, struct gp_builder *builder,
                            enum gp_pool pool) {
    if (reader->is_too_long) {
        gp_omit(builder, GP_OMIT_ARGUMENTS);
        return GP_NULL;
    }
    if (!reader->json.depth) {
        return GP_NULL;
    }
    gp_json_end(&reader->json);
    return gp_pooled_text(builder, pool, (struct gp_chars){reader->text.start, reader->text.size});
}

bool gp_arguments_next(const struct gp_argument_reader *reader, size_t *cursor, const char **key,
                       struct gp_chars *value) {
    if (*cursor >= reader->scalars.size) {
        return false;
    }
    *key = (const char *)reader->scalars.bytes + *cursor;
    size_t key_size = strlen(*key) + 1;
    *value = gp_chars_of(*key + key_size);
    *cursor += key_size + value->size + 1;
    return true;
}

struct gp_chars gp_arguments_find(const struct gp_argument_reader *reader, const char *key) {
    const char *found;
    struct gp_chars value;
    for (size_t cursor = 0; gp_arguments_next(reader, &cursor, &found, &value);) {
        if (strcmp(found, key) == 0) {
            return value;
        }
    }
    return (struct gp_chars){0};
}

void gp_arguments_free(struct gp_argument_reader *reader) {
    gp_output_close(&reader->text);
    free(reader->key.bytes);
    free(reader->scalars.bytes);
}
