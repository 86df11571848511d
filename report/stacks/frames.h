// Frames as reports know them. A trace with recorded stacks has frame rows; in any other, the names
// of ranges serve: Python calls, operators, modules and annotations. One integer holds either.
#ifndef GPUPERF_STACKS_FRAMES_H
#define GPUPERF_STACKS_FRAMES_H

#include "scan/labels.h"

// Stands between the stack of a forward operator and the work of its backward one.
#define GP_BACKWARD_FRAME INT64_C(-1)
#define GP_UNNAMED_FRAME INT64_C(-2)
// The site of the memory that a module's variables take when it is loaded.
#define GP_STATIC_FRAME INT64_C(-3)

static inline int64_t gp_recorded_frame(int64_t frame) {
    return 2 * frame;
}

static inline int64_t gp_named_frame(int64_t text) {
    return 2 * text + 1;
}

struct gp_frame_description {
    char *function;     // Never NULL.
    char *file;         // Or NULL.
    int64_t line;       // Or GP_NULL.
    const char *module; // Or NULL.
};

struct gp_frame_description gp_describe_frame(const struct gp_trace *trace, int64_t frame);
void gp_frame_description_free(struct gp_frame_description *description);

// "train.py:212". Where there is no line: "step (libsolver.so)", or an operator's name.
gp_labeller gp_label_site;

// Whether the name of a Python range, "train.py(212): step", is in a file of the user's.
bool gp_is_user_python(const char *name);
// Whether it is code, and not the user's. An operator or an annotation is not code.
bool gp_is_library_frame(const struct gp_trace *trace, int64_t frame);

const char *gp_base_name(const char *path);

#endif
