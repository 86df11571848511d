// Reads a thread's Python frames from outside its process, without stopping it. Any thread may
// call these.
#ifndef GPUPERF_RECORD_PERF_PYTHON_H
#define GPUPERF_RECORD_PERF_PYTHON_H

#include "python_code.h"

// An interpreter in a process's memory.
struct gp_interpreter {
    const struct python_layout *layout; // NULL for none.
    uint64_t runtime;                   // The addresses of _PyRuntime and PyCode_Type.
    uint64_t code_type;
};

struct gp_python_stack {
    size_t count;
    struct gp_python_place places[]; // Innermost first.
};

struct gp_pythons;

struct gp_pythons *gp_pythons_create(void);
void gp_pythons_free(struct gp_pythons *pythons);

void gp_pythons_set(struct gp_pythons *pythons, pid_t pid, struct gp_interpreter interpreter);
// NULL if the thread is in no Python code, or its frames changed as they were read. The caller
// frees it.
struct gp_python_stack *gp_pythons_read(struct gp_pythons *pythons, pid_t pid, pid_t tid);
// Whether a process's memory could not be read for lack of permission.
bool gp_pythons_were_denied(struct gp_pythons *pythons);

#endif
