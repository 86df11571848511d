// Finds a running recorder, and puts one question to it.
#include <dirent.h>
#include <errno.h>

#include "gpuperf/clock.h"
#include "gpuperf/control.h"
#include "gpuperf/text.h"
#include "protocol.h"

// The recorder keeps the deadline, and can say what held it up. This is for one that is stuck.
#define GRACE_NS (2 * GP_SECOND)

// The socket, or -1 unless that process is a recorder of this user's.
static int connect_to(pid_t recorder, int64_t timeout_ns) {
    struct sockaddr_un address;
    socklen_t size = gp_control_address(&address, recorder);
    struct timeval timeout = {timeout_ns / GP_SECOND, timeout_ns % GP_SECOND / GP_MICROSECOND};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -1;
    }
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    if (connect(fd, (struct sockaddr *)&address, size) != 0 ||
        gp_socket_peer(fd).uid != geteuid()) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool is_recorder(pid_t pid) {
    int fd = connect_to(pid, GRACE_NS);
    return fd >= 0 && close(fd) == 0;
}

static pid_t parent_of(pid_t pid) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *file = fopen(line, "re");
    pid_t parent = 0;
    while (file && !parent && fgets(line, sizeof line, file)) {
        parent = strncmp(line, "PPid:", 5) == 0 ? (pid_t)strtol(line + 5, NULL, 10) : 0;
    }
    if (file) {
        fclose(file);
    }
    return parent;
}

static pid_t find_above(pid_t pid, struct gp_error *error) {
    for (pid_t ancestor = pid; ancestor > 0; ancestor = parent_of(ancestor)) {
        if (is_recorder(ancestor)) {
            return ancestor;
        }
    }
    return gp_fail(error, "process %d is not part of a running 'gpuperf record' of this user's",
                   pid);
}

static pid_t find_only(struct gp_error *error) {
    DIR *processes = opendir("/proc");
    if (!processes) {
        return gp_fail(error, "cannot list /proc: %s", strerror(errno));
    }
    char list[512] = "";
    size_t count = 0;
    pid_t found = 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && is_recorder(pid)) {
            size_t used = strlen(list);
            snprintf(list + used, sizeof list - used, "%s%d", count++ ? ", " : "", pid);
            found = pid;
        }
    }
    closedir(processes);
    if (count > 1) {
        return gp_fail(error, "%zu recordings are running; give the PID of one: %s", count, list);
    }
    return count ? found : gp_fail(error, "no 'gpuperf record' of this user's is running");
}

pid_t gp_control_find(pid_t pid, struct gp_error *error) {
    return pid ? find_above(pid, error) : find_only(error);
}

// On failure errno is 0 if the recorder closed the connection.
static bool receive(int fd, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t result = TEMP_FAILURE_RETRY(recv(fd, (char *)bytes + done, size - done, 0));
        if (result <= 0) {
            return false;
        }
        done += result;
    }
    return true;
}

static bool exchange(int fd, const struct gp_control_request *request,
                     struct gp_control_reply *reply, struct gp_buffer *answer) {
    if (send(fd, request, sizeof *request, MSG_NOSIGNAL) != sizeof *request ||
        !receive(fd, reply, sizeof *reply) || reply->size > GP_LARGEST_ANSWER) {
        return false;
    }
    gp_buffer_extend(answer, reply->size + 1)[reply->size] = '\0';
    answer->size = reply->size;
    return receive(fd, answer->bytes, reply->size);
}

bool gp_control_ask(pid_t recorder, const struct gp_question *question, struct gp_buffer *answer,
                    struct gp_error *error) {
    *answer = (struct gp_buffer){0};
    struct gp_control_request request = {.version = GP_VERSION, .timeout_ns = question->timeout_ns};
    const char *argument = question->argument ? question->argument : "";
    if (strlen(argument) >= sizeof request.argument) {
        return gp_fail_usage(error, "what follows '%s' is too long", question->verb);
    }
    snprintf(request.verb, sizeof request.verb, "%s", question->verb);
    snprintf(request.argument, sizeof request.argument, "%s", argument);
    int fd = connect_to(recorder, GP_MIN(question->timeout_ns, INT64_MAX / 2) + GRACE_NS);
    struct gp_control_reply reply = {.has_failed = true};
    bool has_reply = fd >= 0 && exchange(fd, &request, &reply, answer);
    if (has_reply && reply.has_failed) {
        gp_fail(error, "%s", (const char *)answer->bytes);
    } else if (!has_reply && fd >= 0 && errno == EAGAIN) {
        gp_fail(error, "recorder %d did not answer within %s; is it stopped?", recorder,
                gp_show_duration(question->timeout_ns).text);
    } else if (!has_reply) {
        gp_fail(error, "recording %d has ended", recorder);
    }
    if (fd >= 0) {
        close(fd);
    }
    if (!has_reply || reply.has_failed) {
        free(answer->bytes);
        *answer = (struct gp_buffer){0};
        return false;
    }
    return true;
}
