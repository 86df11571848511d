// Finds the events of a Chrome JSON trace: in "traceEvents", in a bare array, or one to a line.
#include <ctype.h>

#include "chrome.h"
#include "gpuperf/text.h"
#include "import/codings.h"
#include "import/decimal.h"
#include "import/importers.h"

#define MICROSECONDS_TO_NS 3

enum member {
    MEMBER_OTHER = -1,
    MEMBER_PHASE,
    MEMBER_NAME,
    MEMBER_CATEGORY,
    MEMBER_PID,
    MEMBER_TID,
    MEMBER_START,
    MEMBER_DURATION,
    MEMBER_ARGUMENTS,
    MEMBER_ID,
    MEMBER_SCOPED_ID,
    MEMBER_SCOPE,
    MEMBER_COUNT,
};

static const char *const member_keys[MEMBER_COUNT] = {
    "ph", "name", "cat", "pid", "tid", "ts", "dur", "args", "id", "id2", "s",
};

struct document {
    struct gp_chrome chrome;
    struct gp_word_index members;
    enum member member;
    bool has_argument_object;
    int list_depth; // That of the events in the open list of them, or 0 outside one.
    bool expects_list;
    bool has_list;
    int64_t event_count; // Of entries that have a phase.
};

static void begin_event(struct gp_raw_event *raw) {
    struct gp_event *event = &raw->event;
    *event = (struct gp_event){
        .start = GP_NULL,
        .duration = GP_NULL,
        .pid = GP_NULL,
        .tid = GP_NULL,
        .name = GP_NULL,
        .source = GP_NULL,
        .arguments = GP_NULL,
        .domain = GP_NULL,
        .category = GP_NULL,
        .payload = GP_NULL,
    };
    for (size_t i = 0; i < GP_FACT_COUNT; i++) {
        event->fact_list[i] = GP_NULL;
    }
    raw->phase = '\0';
    raw->is_global = false;
    raw->has_members = false;
    raw->has_bad_time = false;
    raw->name.size = 0;
    raw->category.size = 0;
    raw->id.size = 0;
    gp_arguments_reset(&raw->arguments);
}

static void end_event(struct document *document) {
    struct gp_raw_event *raw = &document->chrome.raw;
    raw->event.position = ++document->chrome.builder->position;
    if (raw->phase) {
        document->event_count++;
        gp_add_raw_event(&document->chrome);
    } else if (raw->has_members) {
        gp_omit(document->chrome.builder, GP_OMIT_NOT_EVENT);
    }
    begin_event(raw);
}

static int64_t read_track(struct gp_builder *builder, struct gp_chars text) {
    int64_t number = gp_parse_integer(text);
    return number > GP_NULL / 2 ? number : gp_label(builder, text);
}

static int64_t read_time(struct gp_raw_event *raw, struct gp_chars text) {
    int64_t ns = gp_parse_scaled(text, MICROSECONDS_TO_NS);
    raw->has_bad_time |= ns == GP_NULL;
    return ns;
}

static void take_scalar(struct document *document, struct gp_chars text) {
    struct gp_raw_event *raw = &document->chrome.raw;
    switch (document->member) {
    case MEMBER_PHASE:
        raw->phase = (char)(text.size == 1 ? text.bytes[0] : '?');
        break;
    case MEMBER_NAME:
        gp_assign(&raw->name, text);
        break;
    case MEMBER_CATEGORY:
        gp_assign(&raw->category, text);
        break;
    case MEMBER_PID:
        raw->event.pid = read_track(document->chrome.builder, text);
        break;
    case MEMBER_TID:
        raw->event.tid = read_track(document->chrome.builder, text);
        break;
    case MEMBER_START:
        raw->event.start = read_time(raw, text);
        break;
    case MEMBER_DURATION:
        raw->event.duration = read_time(raw, text);
        break;
    case MEMBER_ID:
    case MEMBER_SCOPED_ID:
        gp_assign(&raw->id, text);
        break;
    case MEMBER_SCOPE:
        raw->is_global = gp_equals(text, "g");
        break;
    default:
        break;
    }
}

// `depth` is 0 for the event's own members.
static void take_member(struct document *document, const struct gp_token *token, int depth) {
    struct gp_raw_event *raw = &document->chrome.raw;
    bool is_scalar = token->type == GP_TOKEN_STRING || token->type == GP_TOKEN_NUMBER;
    if (depth > 0 && document->has_argument_object) {
        gp_arguments_take(&raw->arguments, token, depth - 1, &raw->event);
    } else if (depth == 0 && token->type == GP_TOKEN_KEY) {
        document->member = gp_find_word(&document->members, token->text);
        raw->has_members = true;
    } else if (is_scalar && (depth == 0 || document->member == MEMBER_SCOPED_ID)) {
        take_scalar(document, token->text);
    } else if (depth == 0) {
        document->has_argument_object =
            document->member == MEMBER_ARGUMENTS && token->type == GP_TOKEN_OBJECT;
    }
}

// `depth` is 0 for the list's items themselves.
static void take_item(struct document *document, const struct gp_token *token, int depth) {
    if (depth > 0) {
        take_member(document, token, depth - 1);
    } else if (token->type == GP_TOKEN_OBJECT || token->type == GP_TOKEN_ARRAY) {
        document->member = MEMBER_OTHER;
        document->chrome.raw.has_members = token->type == GP_TOKEN_ARRAY;
    } else {
        document->chrome.raw.has_members |= token->type != GP_TOKEN_END;
        end_event(document);
    }
}

// An outermost object is the document, unless it turns out to have a phase.
static void take_outer(struct document *document, const struct gp_token *token) {
    if (token->type == GP_TOKEN_ARRAY && (token->depth == 0 || document->expects_list)) {
        document->list_depth = token->depth + 1;
        document->has_list = true;
        begin_event(&document->chrome.raw);
    } else if (token->depth > 0) {
        take_member(document, token, token->depth - 1);
        if (document->member == MEMBER_OTHER) {
            gp_take_header(&document->chrome, token, token->depth - 1);
        }
    } else if (token->type == GP_TOKEN_END && document->chrome.raw.phase) {
        end_event(document);
    } else {
        begin_event(&document->chrome.raw);
    }
    document->expects_list =
        token->type == GP_TOKEN_KEY && token->depth == 1 && gp_equals(token->text, "traceEvents");
}

static bool take_token(void *context, const struct gp_token *token) {
    struct document *document = context;
    if (!document->list_depth) {
        take_outer(document, token);
    } else if (token->depth >= document->list_depth) {
        take_item(document, token, token->depth - document->list_depth);
    } else {
        document->list_depth = 0;
    }
    return !document->chrome.builder->refusal;
}

static void add_notices(struct gp_chrome *chrome, const struct gp_json_outcome *outcome) {
    struct gp_builder *builder = chrome->builder;
    if (outcome->is_cut) {
        gp_add_notice(builder, "cut", true,
                      "the file is cut short at line %lld; the %s events before that were read",
                      (long long)outcome->last_line, gp_show_count(builder->position).text);
    }
    if (outcome->mended) {
        gp_add_notice(builder, "mended", false,
                      "faults in the JSON that were mended (NaN, a bad escape, a control character "
                      "or a last comma): %s, starting at line %lld",
                      gp_show_count(outcome->mended).text, (long long)outcome->first_mended_line);
    }
    // Nothing is lost with them, so this is no notice.
    if (chrome->projections) {
        gp_add_property(builder, gp_chars_of("GPU copies of annotations skipped"),
                        gp_chars_of(gp_show_count(chrome->projections).text));
    }
}

static bool finish(struct document *document, const struct gp_json_outcome *outcome,
                   struct gp_source *source, struct gp_error *error) {
    struct gp_chrome *chrome = &document->chrome;
    bool has_strays = chrome->builder->omitted[GP_OMIT_NOT_EVENT] > 0;
    if (!document->event_count && outcome->is_cut) {
        return gp_fail(error, "%s is cut short at line %lld, before its first whole event",
                       source->name, (long long)outcome->last_line);
    }
    if (!document->event_count && (!document->has_list || has_strays)) {
        source->is_other_file = true;
        return gp_fail(error, "%s is JSON but not a trace: it has no %s", source->name,
                       has_strays ? "entry with a phase (\"ph\")" : "\"traceEvents\" array");
    }
    add_notices(chrome, outcome);
    chrome->builder->position = 0;
    gp_abandon_open_spans(chrome);
    gp_release_all_work(chrome);
    gp_release_global_marks(chrome);
    const char *tool = chrome->header.is_kineto ? "torch.profiler" : "Chrome JSON";
    chrome->builder->recording.tool =
        gp_name(chrome->builder, chrome->raw.arguments.is_own ? "gpuperf export" : tool);
    return true;
}

static void free_document(struct document *document) {
    struct gp_chrome *chrome = &document->chrome;
    gp_arguments_free(&chrome->raw.arguments);
    gp_map_free(&chrome->open.tops);
    gp_map_free(&chrome->launches.owner_of_track);
    gp_map_free(&chrome->copy_of_name);
    gp_map_free(&chrome->collective_of_arguments);
    gp_map_free(&chrome->tid_of_lane);
    free(chrome->raw.name.bytes);
    free(chrome->raw.category.bytes);
    free(chrome->raw.id.bytes);
    free(chrome->header.section.bytes);
    free(chrome->header.key.bytes);
    free(chrome->open.spans.items);
    free(chrome->launches.queue);
    free(chrome->launches.calls);
    free(chrome->launches.callers.items);
    free(chrome->copies.items);
    free(chrome->collectives.items);
    free(chrome->global_marks.items);
    free(document);
}

bool gp_is_chrome_json(struct gp_chars head) {
    size_t at = gp_begins_with(head, GP_BYTE_ORDER_MARK) ? strlen(GP_BYTE_ORDER_MARK) : 0;
    char opener = '\0';
    for (; at < head.size; at++) {
        char character = head.bytes[at];
        if (isspace((unsigned char)character)) {
            continue;
        }
        // A log whose lines begin "[12:00]" is not JSON.
        if (opener || (character != '{' && character != '[')) {
            return opener == '{' || (opener && strchr("{[]\"", character));
        }
        opener = character;
    }
    return opener || head.size == GP_BLOCK_SIZE;
}

bool gp_import_chrome_json(struct gp_source *source, struct gp_builder *builder,
                           struct gp_error *error) {
    struct document *document = gp_allocate(1, sizeof *document);
    document->chrome = (struct gp_chrome){
        .builder = builder,
        .open.first_free = GP_NULL,
        .launches = {.latest_caller = GP_NULL, .latest_host = GP_NULL},
    };
    for (int member = 0; member < MEMBER_COUNT; member++) {
        gp_index_word(&document->members, member_keys[member], member);
    }
    gp_index_categories(&document->chrome);
    gp_arguments_start(&document->chrome.raw.arguments);
    struct gp_json_outcome outcome;
    bool is_imported =
        gp_read_tokens(source->stream, source->name, take_token, document, &outcome, error) &&
        finish(document, &outcome, source, error);
    free_document(document);
    return is_imported;
}
