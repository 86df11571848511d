// Starts the subject, talks to it, and clears up after it.
#include "subject.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "child.h"

typedef GP_ARRAY(const char *) word_array;

static bool make_folder(struct gp_subject *subject, struct gp_error *error) {
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", "."};
    for (size_t i = 0; i < GP_COUNT_OF(places); i++) {
        char *folder = places[i] ? gp_format("%s/gpuperf-doctor-XXXXXX", places[i]) : NULL;
        if (folder && mkdtemp(folder)) {
            subject->folder = folder;
            subject->trace_path = gp_format("%s/trace", folder);
            return true;
        }
        free(folder);
    }
    return gp_fail(error, "there is nowhere to write a trace: set TMPDIR to a writable folder");
}

static word_array command_of(const struct gp_subject *subject, const char *program,
                             const char *const *record_options) {
    word_array words = {0};
    if (record_options) {
        GP_PUSH(words, program);
        GP_PUSH(words, "record");
        GP_PUSH(words, "-o");
        GP_PUSH(words, subject->trace_path);
        for (const char *const *option = record_options; *option; option++) {
            GP_PUSH(words, *option);
        }
        GP_PUSH(words, "--");
    }
    GP_PUSH(words, program);
    GP_PUSH(words, "doctor");
    GP_PUSH(words, NULL);
    return words;
}

// Returns 0 or an errno.
static int spawn(struct gp_subject *subject, const char *const *command, int input) {
    word_array variables = {0};
    GP_PUSH(variables, GP_SUBJECT_VARIABLE "=1");
    for (char **variable = environ; *variable; variable++) {
        GP_PUSH(variables, *variable);
    }
    GP_PUSH(variables, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, subject->log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, subject->log, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    pid_t pid;
    int cause = posix_spawn(&pid, command[0], &actions, NULL, (char *const *)command,
                            (char *const *)variables.items);
    subject->pid = cause ? 0 : pid;
    posix_spawn_file_actions_destroy(&actions);
    free(variables.items);
    return cause;
}

bool gp_subject_start(struct gp_subject *subject, const char *const *record_options,
                      struct gp_error *error) {
    *subject = (struct gp_subject){.socket = -1, .log = -1};
    if (record_options && !make_folder(subject, error)) {
        return false;
    }
    char program[PATH_MAX] = "";
    int ends[2];
    subject->log = memfd_create("gpuperf-doctor", MFD_CLOEXEC);
    if (subject->log < 0 || readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return gp_fail(error, "cannot run a test program: %s", strerror(errno));
    }
    subject->socket = ends[0];
    struct timeval patience = {.tv_sec = GP_PATIENCE_S};
    setsockopt(subject->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    word_array command = command_of(subject, program, record_options);
    int cause = spawn(subject, command.items, ends[1]);
    free(command.items);
    close(ends[1]);
    return !cause || gp_fail(error, "cannot run %s: %s", program, strerror(cause));
}

static bool end(struct gp_subject *subject, struct gp_error *error) {
    pid_t pid = subject->pid;
    subject->pid = 0;
    shutdown(subject->socket, SHUT_WR);
    struct gp_error cause;
    if (!pid || gp_await_child(pid, &cause)) {
        return true;
    }
    char said[400] = "";
    bool has_said = pread(subject->log, said, sizeof said - 1, 0) > 0;
    said[strcspn(said, "\n")] = '\0';
    return gp_fail(error, "the test program failed, as %.400s%s%s", cause.message,
                   has_said ? ": " : "", said);
}

bool gp_subject_ask(struct gp_subject *subject, enum gp_request request, struct gp_reply *reply,
                    struct gp_error *error) {
    errno = 0;
    if (send(subject->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request &&
        recv(subject->socket, reply, sizeof *reply, 0) == sizeof *reply) {
        return reply->is_done || gp_fail(error, "%s", reply->error.message);
    }
    if (errno == EAGAIN && subject->pid) {
        kill(subject->pid, SIGTERM);
        return gp_fail(error, "the test program hung for %d s", GP_PATIENCE_S);
    }
    return end(subject, error) && gp_fail(error, "the test program ended early");
}

struct gp_trace *gp_subject_finish(struct gp_subject *subject, struct gp_error *error) {
    if (!end(subject, error)) {
        return NULL;
    }
    struct gp_trace_source source = {"the test program's trace",
                                     open(subject->trace_path, O_RDONLY | O_CLOEXEC)};
    if (source.fd < 0) {
        gp_fail(error, "cannot open %s: %s", source.name, strerror(errno));
        return NULL;
    }
    return gp_trace_open(&source, 1, error);
}

void gp_subject_free(struct gp_subject *subject) {
    end(subject, &(struct gp_error){0});
    if (subject->socket >= 0) {
        close(subject->socket);
    }
    if (subject->log >= 0) {
        close(subject->log);
    }
    if (subject->folder) {
        unlink(subject->trace_path);
        rmdir(subject->folder);
    }
    free(subject->trace_path);
    free(subject->folder);
}
