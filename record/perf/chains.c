// Gives each place its frames once, and strings those into stacks.
#include "chains.h"

#include "../stacks/user_code.h"
#include "gpuperf/host.h"

// Past this the recorder waits for the symbolizer, so that memory stays bounded.
#define MOST_WAITING_ROWS (1 << 17)

// The first places.
enum {
    PLACE_KERNEL,
    PLACE_CUT,
};

struct place {
    const struct gp_lookup *lookup; // Until it has been read.
    GP_ARRAY(int64_t) frames;       // Innermost first.
};

struct gp_chain {
    const struct gp_lookup *last_lookup; // The one of its places' that will be done last, or NULL.
    size_t count;
    uint32_t places[]; // Innermost first.
};

struct waiting_row {
    int64_t process;
    enum gp_kind kind;
    int stack_field;
    struct gp_chain *chain;
    int64_t fields[GP_MOST_FIELDS];
};

struct gp_chains {
    struct gp_journal *journal;
    GP_ARRAY(struct place) places;
    struct gp_map native_places;
    struct gp_interner python_keys;
    GP_ARRAY(uint32_t) python_places;
    GP_ARRAY(struct waiting_row) waiting;
};

static int64_t define_frame(struct gp_writer *writer, struct gp_frame_row row, const char *language,
                            struct gp_source_frame source) {
    row.language = gp_writer_text(writer, language);
    row.function = gp_writer_text(writer, source.function);
    row.file = gp_writer_text(writer, source.file);
    row.line = source.line > 0 ? source.line : GP_NULL;
    row.inlined = source.is_inlined;
    return gp_define(writer, &row);
}

static void add_mark(struct gp_chains *chains, const char *name) {
    struct place place = {0};
    GP_PUSH(place.frames,
            define_frame(chains->journal->writer, GP_ROW(frame, .is_user = 0), GP_LANGUAGE_NATIVE,
                         (struct gp_source_frame){.function = (char *)name}));
    GP_PUSH(chains->places, place);
}

struct gp_chains *gp_chains_create(struct gp_journal *journal) {
    struct gp_chains *chains = gp_allocate(1, sizeof *chains);
    chains->journal = journal;
    return chains;
}

static uint32_t python_place(struct gp_chains *chains, const struct gp_python_place *python) {
    size_t number = gp_intern(&chains->python_keys, python, sizeof *python);
    if (number == chains->python_places.count) {
        struct gp_source_frame source = {(char *)python->function, (char *)python->file,
                                         (int)python->line, false};
        struct gp_frame_row row =
            GP_ROW(frame, .is_user = gp_is_users_script(python->function, python->file));
        struct place place = {0};
        if (!gp_is_our_script(python->file)) {
            GP_PUSH(place.frames,
                    define_frame(chains->journal->writer, row, GP_LANGUAGE_PYTHON, source));
        }
        GP_PUSH(chains->python_places, (uint32_t)chains->places.count);
        GP_PUSH(chains->places, place);
    }
    return chains->python_places.items[number];
}

static void add_native(struct gp_chains *chains, struct gp_chain *chain,
                       struct gp_location location) {
    const struct gp_module *module = location.module;
    location.address = module->elf ? location.address : 0;
    size_t position = *gp_map_at(&chains->native_places, gp_location_key(location),
                                 (int64_t)chains->places.count);
    if (position == chains->places.count) {
        GP_PUSH(chains->places, (struct place){.lookup = gp_symbolizer_ask(
                                                   chains->journal->symbolizer, module->path,
                                                   module->build_id, location.address)});
    }
    const struct gp_lookup *lookup = chains->places.items[position].lookup;
    if (lookup && (!chain->last_lookup || lookup->number > chain->last_lookup->number)) {
        chain->last_lookup = lookup;
    }
    chain->places[chain->count++] = (uint32_t)position;
}

// How many of the innermost frames were called from Python's innermost. Compilers move the loop's
// rarer cases outside its symbol; then all up to the interpreter's outermost frame are taken.
static size_t count_below_python(const struct gp_native_stack *native) {
    size_t count = native->count;
    for (size_t i = 0; i < native->count; i++) {
        struct gp_location at = native->locations[i];
        if (at.address >= at.module->loop.start && at.address < at.module->loop.end) {
            return i;
        }
        bool is_interpreters = at.module->is_interpreter && !native->is_cut;
        count = is_interpreters && (count == native->count || count + 1 == i) ? i : count;
    }
    return count;
}

struct gp_chain *gp_chains_make(struct gp_chains *chains, const struct gp_native_stack *native,
                                const struct gp_python_stack *python, bool is_in_kernel) {
    if (!chains->places.count) {
        add_mark(chains, GP_KERNEL_FRAME);
        add_mark(chains, GP_CUT_FRAME);
    }
    size_t most = 2 + native->count + (python ? python->count : 0);
    struct gp_chain *chain = gp_allocate(1, sizeof *chain + most * sizeof *chain->places);
    if (is_in_kernel) {
        chain->places[chain->count++] = PLACE_KERNEL;
    }
    for (size_t i = 0, count = python ? count_below_python(native) : native->count; i < count;
         i++) {
        if (!python || !native->locations[i].module->is_interpreter) {
            add_native(chains, chain, native->locations[i]);
        }
    }
    for (size_t i = 0; python && i < python->count; i++) {
        chain->places[chain->count++] = python_place(chains, &python->places[i]);
    }
    if (!python && native->is_cut && chain->count) {
        chain->places[chain->count++] = PLACE_CUT;
    }
    return chain;
}

// A sample can fall on any instruction, and a frame for each would swell the trace for nothing. So
// only the user's code with no line to show for it keeps its address.
static void read_lookup(struct gp_writer *writer, struct place *place) {
    const struct gp_lookup *lookup = place->lookup;
    bool is_library = lookup->is_in_library || *lookup->path != '/';
    for (size_t i = 0; i < lookup->frames.count; i++) {
        struct gp_source_frame source = lookup->frames.items[i];
        enum gp_code_owner owner =
            gp_native_owner(lookup->path, is_library, source.function, source.file);
        struct gp_frame_row row = GP_ROW(frame, .is_user = owner == GP_CODE_USER);
        row.module = gp_writer_text(writer, lookup->path);
        row.address = is_library || source.file ? GP_NULL : (int64_t)lookup->address;
        GP_PUSH(place->frames, define_frame(writer, row, GP_LANGUAGE_NATIVE, source));
    }
    place->lookup = NULL;
}

static int64_t define_stack(struct gp_chains *chains, const struct gp_chain *chain) {
    struct gp_writer *writer = chains->journal->writer;
    int64_t stack = GP_NULL;
    for (size_t i = chain ? chain->count : 0; i-- > 0;) {
        struct place *place = &chains->places.items[chain->places[i]];
        if (place->lookup) {
            read_lookup(writer, place);
        }
        for (size_t frame = place->frames.count; frame-- > 0;) {
            stack = gp_lease(writer,
                             &GP_ROW(stack, .parent = stack, .frame = place->frames.items[frame]));
        }
    }
    return stack;
}

static void write_waiting(struct gp_chains *chains, bool may_wait) {
    struct gp_symbolizer *symbolizer = chains->journal->symbolizer;
    size_t done = 0;
    for (; done < chains->waiting.count; done++) {
        struct waiting_row *row = &chains->waiting.items[done];
        const struct gp_lookup *lookup = row->chain ? row->chain->last_lookup : NULL;
        if (lookup && !gp_symbolizer_is_done(symbolizer, lookup)) {
            if (!may_wait) {
                break;
            }
            gp_symbolizer_wait(symbolizer, lookup);
        }
        row->fields[row->stack_field] = define_stack(chains, row->chain);
        gp_writer_add(chains->journal->writer, row->kind, row->process, row->fields);
        free(row->chain);
    }
    chains->waiting.count -= done;
    if (done) {
        memmove(chains->waiting.items, chains->waiting.items + done,
                chains->waiting.count * sizeof *chains->waiting.items);
    }
}

void gp_chains_write(struct gp_chains *chains, int64_t process, enum gp_kind kind, const void *row,
                     struct gp_chain *chain, int stack_field) {
    if (!chain) {
        gp_writer_add(chains->journal->writer, kind, process, row);
        return;
    }
    struct waiting_row waiting = {process, kind, stack_field, chain, {0}};
    memcpy(waiting.fields, row, gp_kinds[kind].field_count * sizeof *waiting.fields);
    GP_PUSH(chains->waiting, waiting);
    if (chains->waiting.count == MOST_WAITING_ROWS) {
        write_waiting(chains, true);
    }
}

void gp_chains_flush(struct gp_chains *chains) {
    write_waiting(chains, false);
}

void gp_chains_free(struct gp_chains *chains) {
    write_waiting(chains, true);
    for (size_t i = 0; i < chains->places.count; i++) {
        free(chains->places.items[i].frames.items);
    }
    gp_map_free(&chains->native_places);
    gp_interner_free(&chains->python_keys);
    free(chains->python_places.items);
    free(chains->places.items);
    free(chains->waiting.items);
    free(chains);
}
