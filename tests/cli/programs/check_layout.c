// Prints each offset in python_layouts.h that differs from the headers it is compiled with.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "python_layouts.h"

#define EQUAL(ours, theirs) \
    ((size_t)(ours) == (size_t)(theirs) || printf("%s is %zu\n", #theirs, (size_t)(theirs)))
#define CHECK(member, type, field) EQUAL(layout->member, offsetof(type, field))

static void check_frames(const struct python_layout *layout) {
#if PY_MINOR_VERSION == 10
    CHECK(cframe, PyThreadState, cframe);
    CHECK(previous_cframe, CFrame, previous);
#endif
#if PY_MINOR_VERSION <= 10
    CHECK(current_frame, PyThreadState, frame);
    CHECK(previous, PyFrameObject, f_back);
    CHECK(code, PyFrameObject, f_code);
    CHECK(instruction, PyFrameObject, f_lasti);
#elif PY_MINOR_VERSION <= 12
    CHECK(cframe, PyThreadState, cframe);
    CHECK(previous_cframe, _PyCFrame, previous);
    CHECK(current_frame, _PyCFrame, current_frame);
    CHECK(previous, _PyInterpreterFrame, previous);
    CHECK(code, _PyInterpreterFrame, f_code);
    CHECK(instruction, _PyInterpreterFrame, prev_instr);
#else
    CHECK(current_frame, PyThreadState, current_frame);
    CHECK(previous, _PyInterpreterFrame, previous);
    CHECK(code, _PyInterpreterFrame, f_executable);
    CHECK(instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
    CHECK(is_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
    CHECK(owner, _PyInterpreterFrame, owner);
    EQUAL(PYTHON_FIRST_MARKER_OWNER, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
}

static void check_code(const struct python_layout *layout) {
    CHECK(file, PyCodeObject, co_filename);
    CHECK(first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    CHECK(line_table, PyCodeObject, co_lnotab);
#else
    CHECK(line_table, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION <= 10
    CHECK(name, PyCodeObject, co_name);
#else
    CHECK(name, PyCodeObject, co_qualname);
    CHECK(first_traceable, PyCodeObject, _co_firsttraceable);
    CHECK(bytecode, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 12
    CHECK(code_version, PyCodeObject, co_version);
#endif
}

static void check_strings(const struct python_layout *layout) {
    PyASCIIObject string = {.state = {.kind = 4, .compact = 1}};
    uint32_t state;
    memcpy(&state, &string.state, sizeof state);
    EQUAL(4, PYTHON_STRING_WIDTH(state));
    EQUAL(PYTHON_STRING_IS_COMPACT, state & (PYTHON_STRING_IS_COMPACT | PYTHON_STRING_IS_ASCII));
    EQUAL(PYTHON_OBJECT_TYPE, offsetof(PyObject, ob_type));
    EQUAL(PYTHON_LENGTH, offsetof(PyASCIIObject, length));
    EQUAL(PYTHON_LENGTH, offsetof(PyVarObject, ob_size));
    EQUAL(PYTHON_BYTES_CONTENT, offsetof(PyBytesObject, ob_sval));
    EQUAL(PYTHON_STRING_HASH, offsetof(PyASCIIObject, hash));
    EQUAL(PYTHON_STRING_STATE, offsetof(PyASCIIObject, state));
    EQUAL(layout->ascii, sizeof(PyASCIIObject));
    EQUAL(layout->wide, sizeof(PyCompactUnicodeObject));
}

static void check_threads(const struct python_layout *layout) {
    CHECK(interpreters, _PyRuntimeState, interpreters.head);
    CHECK(next_interpreter, PyInterpreterState, next);
    CHECK(pthread, PyThreadState, thread_id);
    EQUAL(PYTHON_NEXT_THREAD, offsetof(PyThreadState, next));
#if PY_MINOR_VERSION <= 10
    CHECK(threads, PyInterpreterState, tstate_head);
#else
    CHECK(threads, PyInterpreterState, threads.head);
    CHECK(tid, PyThreadState, native_thread_id);
#endif
}

int main(void) {
    for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++) {
        const struct python_layout *layout = &python_layouts[i];
        if (strncmp(PY_VERSION, layout->version, strlen(layout->version)) == 0) {
            check_frames(layout);
            check_code(layout);
            check_strings(layout);
            check_threads(layout);
            puts("checked");
        }
    }
    return 0;
}
