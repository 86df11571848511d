// One event of a Chrome JSON trace, gathered from its tokens whatever the order of its members.
#ifndef GPUPERF_IMPORT_CHROME_EVENT_H
#define GPUPERF_IMPORT_CHROME_EVENT_H

#include "import/builder.h"
#include "import/tokens.h"
#include "output/json.h"

// What the event's category says that it is.
enum gp_activity {
    GP_ACTIVITY_OTHER,
    GP_ACTIVITY_OPERATOR,
    GP_ACTIVITY_ANNOTATION,
    GP_ACTIVITY_PYTHON,
    GP_ACTIVITY_API,
    GP_ACTIVITY_OVERHEAD,
    GP_ACTIVITY_WINDOW,     // One of gpuperf's own.
    GP_ACTIVITY_SESSION,    // The span of the profiler itself.
    GP_ACTIVITY_PROJECTION, // An annotation, drawn again over the kernels that it launched.
    GP_ACTIVITY_KERNEL,     // From here on, events are on a device's track.
    GP_ACTIVITY_MEMCPY,
    GP_ACTIVITY_MEMSET,
    GP_ACTIVITY_GRAPH,
    GP_ACTIVITY_WAIT,
};

// The members of "args" that have a field of their own in the trace.
struct gp_event_facts {
    int64_t external;
    int64_t sequence;
    int64_t correlation;
    int64_t process; // The pid of the process that launched it.
    int64_t device;
    int64_t context;
    int64_t stream;
    int64_t graph;
    int64_t node;
    int64_t grid[3];
    int64_t block[3];
    int64_t cluster[3];
    int64_t registers;
    int64_t shared;
    int64_t bytes;
    int64_t result;
    int64_t unfinished;
    int64_t end_tid;
    int64_t event;
    int64_t awaited_event;
    int64_t awaited_stream;
    int64_t awaited_correlation;
    int64_t memory_bytes;
    int64_t memory_address;
    int64_t memory_device;
    int64_t memory_device_type;
    int64_t queued; // Dropped from a kernel, but another tool may count with it.
};

#define GP_FACT_COUNT (sizeof(struct gp_event_facts) / sizeof(int64_t))

// Holds no pointers, so it can wait for its end or for its launch call.
struct gp_event {
    enum gp_activity activity;
    int64_t position;
    int64_t start;
    int64_t duration;
    int64_t pid;
    int64_t tid;
    int64_t name; // These five are texts.
    int64_t source;
    int64_t arguments;
    int64_t domain;
    int64_t category;
    int64_t payload;
    union {
        struct gp_event_facts facts;
        int64_t fact_list[GP_FACT_COUNT];
    };
};

// Finds a row of a table by its name, quickly enough to do for every key.
#define GP_WORD_SLOTS 256
struct gp_word_index {
    unsigned char rows[GP_WORD_SLOTS]; // From 1.
    struct gp_chars words[GP_WORD_SLOTS];
};

void gp_index_word(struct gp_word_index *index, const char *word, size_t row);
// The word's row, or -1.
int gp_find_word(const struct gp_word_index *index, struct gp_chars word);

// Gathers the "args" of one event after another.
struct gp_argument_reader {
    struct gp_word_index index;
    int known;            // The present member's row in the table of facts, or -1.
    int item;             // Its next position, if it is an array.
    struct gp_buffer key; // Of the next value, with a NUL; empty within an array.
    struct gp_output text;
    struct gp_json json;      // Writes the members that are not facts to `text`.
    struct gp_buffer scalars; // The same, less objects and arrays: key, NUL, value, NUL...
    bool is_too_long;
    bool is_own; // The file is gpuperf's export, which has keys and categories of its own.
};

void gp_arguments_start(struct gp_argument_reader *reader);
void gp_arguments_reset(struct gp_argument_reader *reader);
// `depth` is 0 for the members of "args" themselves.
void gp_arguments_take(struct gp_argument_reader *reader, const struct gp_token *token, int depth,
                       struct gp_event *event);
// For an event that is not CUDA's, whose "bytes" or "stream" may mean anything.
void gp_arguments_restore_facts(struct gp_argument_reader *reader, const struct gp_event *event);
// Ends the JSON object, and returns its text's id; GP_NULL if it is empty.
int64_t gp_arguments_finish(struct gp_argument_reader *reader, struct gp_builder *builder,
                            enum gp_pool pool);
// Steps through the scalars, from `*cursor` = 0.
bool gp_arguments_next(const struct gp_argument_reader *reader, size_t *cursor, const char **key,
                       struct gp_chars *value);
// A scalar's text, whose `bytes` is NULL if there is none.
struct gp_chars gp_arguments_find(const struct gp_argument_reader *reader, const char *key);
void gp_arguments_free(struct gp_argument_reader *reader);

static inline bool gp_equals(struct gp_chars text, const char *word) {
    return text.bytes && text.size == strlen(word) && memcmp(text.bytes, word, text.size) == 0;
}

static inline struct gp_chars gp_contents(const struct gp_buffer *buffer) {
    return (struct gp_chars){buffer->size ? (const char *)buffer->bytes : "", buffer->size};
}

static inline void gp_assign(struct gp_buffer *buffer, struct gp_chars text) {
    buffer->size = 0;
    gp_buffer_append(buffer, text.bytes, text.size);
}

#endif
