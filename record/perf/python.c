// Finds a thread's state in the interpreter's list, and follows its frames. The frames are copied
// first and fast, since they change; what they point to lasts longer.
#include "python.h"

#include <errno.h>
#include <pthread.h>

#include "../scope.h"
#include "gpuperf/clock.h"
#include "machine.h"
#include "remote.h"

#define MOST_FRAMES 256
#define MOST_STATES 4096
#define PAGE_BYTES 4096
#define FRAME_BYTES 112
// A thread that had no state, such as one of OpenMP's, is looked for again after this.
#define RETRY_NS (100 * GP_MILLISECOND)

struct process {
    struct gp_interpreter interpreter;
    int64_t serial;
    struct gp_map states;   // By tid.
    struct gp_map retry_ns; // Likewise.
    struct gp_map own_tids; // Likewise: what a thread in a container calls itself.
};

struct frame {
    uint64_t code;
    uint64_t instruction;
};

struct gp_pythons {
    pthread_mutex_t lock;
    struct gp_map processes; // Pointers, by pid.
    int64_t serial;
    bool was_denied;
    struct gp_python_codes codes;
    struct frame frames[MOST_FRAMES];
    struct gp_python_object objects[MOST_FRAMES];
};

struct gp_pythons *gp_pythons_create(void) {
    struct gp_pythons *pythons = gp_allocate(1, sizeof *pythons);
    pthread_mutex_init(&pythons->lock, NULL);
    return pythons;
}

static void free_process(struct process *process) {
    if (process) {
        gp_map_free(&process->states);
        gp_map_free(&process->retry_ns);
        gp_map_free(&process->own_tids);
        free(process);
    }
}

void gp_pythons_free(struct gp_pythons *pythons) {
    for (size_t i = 0; i < pythons->processes.capacity; i++) {
        if (pythons->processes.slots[i].used) {
            free_process((struct process *)pythons->processes.slots[i].value);
        }
    }
    gp_map_free(&pythons->processes);
    gp_python_codes_free(&pythons->codes);
    free(pythons);
}

void gp_pythons_set(struct gp_pythons *pythons, pid_t pid, struct gp_interpreter interpreter) {
    pthread_mutex_lock(&pythons->lock);
    free_process((struct process *)gp_map_get(&pythons->processes, pid, 0));
    gp_map_remove(&pythons->processes, pid);
    if (interpreter.layout) {
        struct process *process = gp_allocate(1, sizeof *process);
        *process = (struct process){.interpreter = interpreter, .serial = pythons->serial++};
        gp_map_set(&pythons->processes, pid, (int64_t)process);
    }
    pthread_mutex_unlock(&pythons->lock);
}

bool gp_pythons_were_denied(struct gp_pythons *pythons) {
    pthread_mutex_lock(&pythons->lock);
    bool was_denied = pythons->was_denied;
    pthread_mutex_unlock(&pythons->lock);
    return was_denied;
}

// The last of "NSpid: 4242 17".
static pid_t own_tid(struct process *process, pid_t tid) {
    int64_t *own = gp_map_at(&process->own_tids, tid, 0);
    if (!*own) {
        char *status = gp_read_text(NULL, "/proc/%d/status", tid);
        char *line = status ? strstr(status, "\nNSpid:\t") : NULL;
        char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;
        *own = last ? strtol(last, NULL, 10) : tid;
        free(status);
    }
    return (pid_t)*own;
}

static bool read_own_state(struct process *process, pid_t tid, uint64_t address,
                           struct gp_python_object *state) {
    const struct python_layout *layout = process->interpreter.layout;
    *state = (struct gp_python_object){0};
    if (!address || gp_read_remote(tid, address, state, sizeof *state) <= 0) {
        return false;
    }
    uint64_t owner = layout->tid ? gp_word_at(state->bytes, layout->tid)
                                 : gp_remote_word(tid, gp_word_at(state->bytes, layout->pthread) +
                                                           GP_PTHREAD_TID_OFFSET);
    return (pid_t)owner == own_tid(process, tid);
}

static uint64_t search_states(struct process *process, pid_t tid, struct gp_python_object *state) {
    const struct python_layout *layout = process->interpreter.layout;
    uint64_t interpreter = gp_remote_word(tid, process->interpreter.runtime + layout->interpreters);
    for (size_t steps = 0; interpreter && steps < MOST_STATES; steps++) {
        uint64_t address = gp_remote_word(tid, interpreter + layout->threads);
        for (; address && steps < MOST_STATES; steps++) {
            if (read_own_state(process, tid, address, state)) {
                return address;
            }
            address = gp_word_at(state->bytes, PYTHON_NEXT_THREAD);
        }
        interpreter = gp_remote_word(tid, interpreter + layout->next_interpreter);
    }
    return 0;
}

static uint64_t frame_of_state(const struct python_layout *layout, pid_t tid,
                               const struct gp_python_object *state) {
    return layout->is_frame_in_cframe
               ? gp_remote_word(tid,
                                gp_word_at(state->bytes, layout->cframe) + layout->current_frame)
               : gp_word_at(state->bytes, layout->current_frame);
}

static uint64_t innermost_frame(struct gp_pythons *pythons, struct process *process, pid_t tid) {
    const struct python_layout *layout = process->interpreter.layout;
    struct gp_python_object state;
    if (read_own_state(process, tid, gp_map_get(&process->states, tid, 0), &state)) {
        return frame_of_state(layout, tid, &state);
    }
    int64_t now_ns = gp_now_ns();
    if (now_ns < gp_map_get(&process->retry_ns, tid, 0)) {
        return 0;
    }
    errno = 0;
    uint64_t address = search_states(process, tid, &state);
    pythons->was_denied |= errno == EPERM;
    gp_map_set(&process->states, tid, (int64_t)address);
    gp_map_set(&process->retry_ns, tid, address ? 0 : now_ns + RETRY_NS);
    return address ? frame_of_state(layout, tid, &state) : 0;
}

// Frames mostly lie side by side, so one read brings many.
struct window {
    uint64_t start;
    ssize_t size;
    unsigned char bytes[PAGE_BYTES + FRAME_BYTES];
};

static const unsigned char *fetch_frame(struct window *window, pid_t tid, uint64_t address) {
    uint64_t start = address - address % PAGE_BYTES;
    if (start != window->start) {
        window->start = start;
        window->size = gp_read_remote(tid, start, window->bytes, sizeof window->bytes);
    }
    return (ssize_t)(address - start) < window->size ? window->bytes + (address - start) : NULL;
}

// Returns how many there are, or 0 if the chain breaks.
static size_t copy_frames(const struct python_layout *layout, pid_t tid, uint64_t address,
                          struct frame *frames) {
    struct window window = {0};
    size_t count = 0;
    for (size_t steps = 0; address && count < MOST_FRAMES; steps++) {
        const unsigned char *frame = fetch_frame(&window, tid, address);
        if (!frame || steps > 2 * MOST_FRAMES) {
            return 0;
        }
        if (!layout->owner || frame[layout->owner] < PYTHON_FIRST_MARKER_OWNER) {
            frames[count++] = (struct frame){gp_word_at(frame, layout->code) & ~PYTHON_TAG_BITS,
                                             gp_word_at(frame, layout->instruction)};
        }
        address = gp_word_at(frame, layout->previous);
    }
    return count;
}

static bool copy_code_objects(struct gp_pythons *pythons, const struct python_layout *layout,
                              pid_t tid, size_t count) {
    struct iovec local[MOST_FRAMES];
    struct iovec remote[MOST_FRAMES];
    size_t size = GP_MAX(layout->bytecode, layout->line_table + (int)sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){&pythons->objects[i], size};
        remote[i] = (struct iovec){(void *)pythons->frames[i].code, size};
    }
    return process_vm_readv(tid, local, count, remote, count, 0) == (ssize_t)(count * size);
}

// In bytes, or negative if the frame has not begun to run.
static int64_t offset_of(const struct python_layout *layout, struct frame frame,
                         const struct gp_python_object *code) {
    if (!layout->bytecode) {
        return (int64_t)(int32_t)frame.instruction * layout->instruction_size;
    }
    int64_t offset = (int64_t)(frame.instruction - frame.code - layout->bytecode);
    return offset < 2 * (int64_t)gp_int_at(code->bytes, layout->first_traceable) ? -1 : offset;
}

static struct gp_python_stack *read_stack(struct gp_pythons *pythons, struct process *process,
                                          pid_t tid) {
    const struct python_layout *layout = process->interpreter.layout;
    size_t count =
        copy_frames(layout, tid, innermost_frame(pythons, process, tid), pythons->frames);
    if (!count || !copy_code_objects(pythons, layout, tid, count)) {
        return NULL;
    }
    struct gp_python_stack *stack = gp_allocate(1, sizeof *stack + count * sizeof *stack->places);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++) {
        const struct gp_python_object *code = &pythons->objects[i];
        int64_t offset = offset_of(layout, pythons->frames[i], code);
        is_sound = gp_word_at(code->bytes, PYTHON_OBJECT_TYPE) == process->interpreter.code_type &&
                   (offset < 0 || gp_python_place(&pythons->codes, layout, tid, process->serial,
                                                  code, (int)GP_MIN(offset, INT32_MAX),
                                                  &stack->places[stack->count++]));
    }
    if (!is_sound || !stack->count) {
        free(stack);
        return NULL;
    }
    return stack;
}

struct gp_python_stack *gp_pythons_read(struct gp_pythons *pythons, pid_t pid, pid_t tid) {
    pthread_mutex_lock(&pythons->lock);
    struct process *process = (struct process *)gp_map_get(&pythons->processes, pid, 0);
    struct gp_python_stack *stack = process ? read_stack(pythons, process, tid) : NULL;
    pthread_mutex_unlock(&pythons->lock);
    return stack;
}
