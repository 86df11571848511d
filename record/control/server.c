// Accepts this user's connections, and takes each from its request to its reply.
#include "server.h"

#include <errno.h>
#include <stdarg.h>

#include "gpuperf/clock.h"

// For a client to send its request, and to take its reply.
#define PATIENCE_NS (10 * GP_SECOND)

enum stage {
    STAGE_READING,
    STAGE_SERVING,
    STAGE_REPLYING,
    STAGE_OVER
};

struct gp_client {
    int fd;
    enum stage stage;
    int64_t deadline_ns; // Of this stage.
    size_t moved_bytes;  // Of the request or the reply.
    struct gp_control_request asked;
    struct gp_request request;
    struct gp_buffer reply;
};

bool gp_control_open(struct gp_control *control, struct gp_error *error) {
    struct sockaddr_un address;
    socklen_t size = gp_control_address(&address, getpid());
    control->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (control->fd < 0 || bind(control->fd, (struct sockaddr *)&address, size) != 0 ||
        listen(control->fd, SOMAXCONN) != 0) {
        return gp_fail(error, "cannot open the socket for gpuperf ctl: %s", strerror(errno));
    }
    return true;
}

void gp_control_offer(struct gp_control *control, struct gp_verb verb) {
    GP_PUSH(control->verbs, verb);
}

void gp_answer(struct gp_request *request, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size >= 0) {
        gp_buffer_append(&request->answer, text, size);
        free(text);
    }
}

static void enter(struct gp_client *client, enum stage stage, int64_t allowed_ns) {
    client->stage = stage;
    client->deadline_ns = gp_now_ns() + allowed_ns;
    client->moved_bytes = 0;
}

// Counts what recv or send returned, and says if all `size` bytes have now been moved.
static bool has_moved(struct gp_client *client, ssize_t result, size_t size) {
    client->moved_bytes += GP_MAX(result, 0);
    bool can_go_on = result > 0 || (result < 0 && (errno == EAGAIN || errno == EINTR));
    if (!can_go_on || gp_now_ns() > client->deadline_ns) {
        client->stage = STAGE_OVER;
    }
    return client->moved_bytes == size;
}

static void read_request(struct gp_client *client) {
    struct gp_control_request *asked = &client->asked;
    size_t done = client->moved_bytes;
    if (has_moved(client, recv(client->fd, (char *)asked + done, sizeof *asked - done, 0),
                  sizeof *asked)) {
        asked->version[sizeof asked->version - 1] = '\0';
        asked->verb[sizeof asked->verb - 1] = '\0';
        asked->argument[sizeof asked->argument - 1] = '\0';
        client->request = (struct gp_request){.argument = asked->argument, .is_new = true};
        enter(client, STAGE_SERVING, GP_MAX(0, GP_MIN(asked->timeout_ns, INT64_MAX / 2)));
    }
}

static enum gp_outcome call_verb(const struct gp_control *control, struct gp_client *client) {
    struct gp_request *request = &client->request;
    if (strcmp(client->asked.version, GP_VERSION) != 0) {
        return gp_refuse(request, "that recording is by gpuperf " GP_VERSION "; use the same one");
    }
    for (size_t i = 0; i < control->verbs.count; i++) {
        const struct gp_verb *verb = &control->verbs.items[i];
        if (strcmp(verb->name, client->asked.verb) == 0) {
            enum gp_outcome outcome = verb->serve(verb->context, request);
            return outcome == GP_OUTCOME_PENDING && request->is_overdue
                       ? gp_refuse(request, "'%s' was not done in time", verb->name)
                       : outcome;
        }
    }
    return gp_refuse(request, "that recording does not take '%s'", client->asked.verb);
}

static void serve_request(const struct gp_control *control, struct gp_client *client) {
    struct gp_request *request = &client->request;
    request->is_overdue = control->fd < 0 || gp_now_ns() >= client->deadline_ns;
    enum gp_outcome outcome = call_verb(control, client);
    request->is_new = false;
    if (outcome == GP_OUTCOME_PENDING) {
        return;
    }
    if (outcome == GP_OUTCOME_FAILED) {
        request->answer.size = 0;
        gp_answer(request, "%s", request->error.message);
    }
    struct gp_control_reply reply = {outcome == GP_OUTCOME_FAILED, request->answer.size};
    gp_buffer_append(&client->reply, &reply, sizeof reply);
    if (reply.size) {
        gp_buffer_append(&client->reply, request->answer.bytes, reply.size);
    }
    enter(client, STAGE_REPLYING, PATIENCE_NS);
}

static void send_reply(struct gp_client *client) {
    const struct gp_buffer *reply = &client->reply;
    size_t done = client->moved_bytes;
    if (has_moved(client, send(client->fd, reply->bytes + done, reply->size - done, MSG_NOSIGNAL),
                  reply->size)) {
        client->stage = STAGE_OVER;
    }
}

static void dismiss(struct gp_client *client) {
    close(client->fd);
    free(client->request.answer.bytes);
    free(client->reply.bytes);
    free(client);
}

static void accept_clients(struct gp_control *control) {
    for (int fd; (fd = accept4(control->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        if (gp_socket_peer(fd).uid != geteuid()) {
            close(fd);
            continue;
        }
        struct gp_client *client = gp_allocate(1, sizeof *client);
        client->fd = fd;
        enter(client, STAGE_READING, PATIENCE_NS);
        GP_PUSH(control->clients, client);
    }
}

void gp_control_serve(struct gp_control *control) {
    accept_clients(control);
    size_t kept = 0;
    for (size_t i = 0; i < control->clients.count; i++) {
        struct gp_client *client = control->clients.items[i];
        if (client->stage == STAGE_READING) {
            read_request(client);
        }
        if (client->stage == STAGE_SERVING) {
            serve_request(control, client);
        }
        if (client->stage == STAGE_REPLYING) {
            send_reply(client);
        }
        if (client->stage == STAGE_OVER || control->fd < 0) {
            dismiss(client);
        } else {
            control->clients.items[kept++] = client;
        }
    }
    control->clients.count = kept;
}

void gp_control_close(struct gp_control *control) {
    if (control->fd >= 0) {
        close(control->fd);
        control->fd = -1;
    }
    gp_control_serve(control);
    free(control->clients.items);
    free(control->verbs.items);
    *control = (struct gp_control){.fd = -1};
}
