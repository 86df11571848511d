// Parses a command's arguments by its option tables. An option is never matched by a prefix, so
// that adding one cannot break a script.
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "command.h"
#include "gpuperf/text.h"

struct parser {
    const struct command *command;
    char *settings;
    char **next;
    GP_ARRAY(char *) operands;
    bool wants_help;
};

bool parse_flag(const struct option_spec *option, const char *value, void *member,
                struct gp_error *error) {
    (void)option, (void)value, (void)error;
    *(bool *)member = true;
    return true;
}

bool parse_text(const struct option_spec *option, const char *value, void *member,
                struct gp_error *error) {
    *(const char **)member = value;
    return *value ||
           gp_fail_usage(error, "--%s needs %s, and got nothing", option->name, option->value_name);
}

bool parse_repeated(const struct option_spec *option, const char *value, void *member,
                    struct gp_error *error) {
    const char *word;
    if (!parse_text(option, value, &word, error)) {
        return false;
    }
    GP_PUSH(*(word_list *)member, word);
    return true;
}

bool parse_count(const struct option_spec *option, const char *value, void *member,
                 struct gp_error *error) {
    char *end;
    errno = 0;
    *(int64_t *)member = strtoll(value, &end, 10);
    return (isdigit((unsigned char)*value) && !*end && !errno) ||
           gp_fail_usage(error, "--%s needs a whole number, not '%s'", option->name, value);
}

bool parse_bytes(const struct option_spec *option, const char *value, void *member,
                 struct gp_error *error) {
    return gp_parse_bytes(value, member) ||
           gp_fail_usage(error, "--%s needs a size such as 64M, not '%s'", option->name, value);
}

bool parse_duration(const struct option_spec *option, const char *value, void *member,
                    struct gp_error *error) {
    return gp_parse_duration(value, member) ||
           gp_fail_usage(error, "--%s needs a time such as 250ms, not '%s'", option->name, value);
}

bool parse_choice(const struct option_spec *option, const char *value, void *member,
                  struct gp_error *error) {
    const char *choice = option->value_name;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(value) && strncmp(choice, value, length) == 0) {
            *(int *)member = position;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return gp_fail_usage(error, "--%s takes %s, not '%s'", option->name, option->value_name, value);
}

// Finds an option by its letter, or with none by its name. The others are offered as suggestions.
static const struct option_spec *find_option(const struct parser *parser, const char *name,
                                             char letter, void **member,
                                             struct gp_suggestion *suggestion) {
    for (int i = 0; i < MOST_OPTION_GROUPS && parser->command->groups[i].options; i++) {
        const struct option_group *group = &parser->command->groups[i];
        for (const struct option_spec *option = group->options; option->name; option++) {
            if (letter ? option->letter == letter : strcmp(option->name, name) == 0) {
                *member = parser->settings + group->offset + option->offset;
                return option;
            }
            gp_suggest(suggestion, option->name);
        }
    }
    return NULL;
}

// `value` is what was attached to the option, or NULL.
static bool apply(struct parser *parser, const struct option_spec *option, void *member,
                  const char *value, struct gp_error *error) {
    if (!option->value_name && value) {
        return gp_fail_usage(error, "--%s takes no value", option->name);
    }
    if (option->value_name && !value && !is_value_optional(option)) {
        if (!*parser->next) {
            return gp_fail_usage(error, "--%s needs %s", option->name, option->value_name);
        }
        value = *parser->next++;
    }
    return option->parse(option, value, member, error);
}

static bool parse_long(struct parser *parser, const char *word, struct gp_error *error) {
    const char *equals = strchrnul(word, '=');
    char *name = gp_format("%.*s", (int)(equals - word), word);
    struct gp_suggestion suggestion = {.typed = name};
    void *member;
    const struct option_spec *option = find_option(parser, name, 0, &member, &suggestion);
    bool ok = option && apply(parser, option, member, *equals ? equals + 1 : NULL, error);
    if (!option && suggestion.best) {
        gp_fail_usage(error, "unknown option --%s; did you mean --%s?", name, suggestion.best);
    } else if (!option) {
        gp_fail_usage(error, "unknown option --%s", name);
    }
    free(name);
    return ok;
}

static bool parse_letters(struct parser *parser, const char *letters, struct gp_error *error) {
    for (; *letters; letters++) {
        void *member;
        struct gp_suggestion unused = {.typed = ""};
        const struct option_spec *option = find_option(parser, "", *letters, &member, &unused);
        if (!option) {
            return gp_fail_usage(error, "unknown option -%c", *letters);
        }
        if (option->value_name) {
            return apply(parser, option, member, letters[1] ? letters + 1 : NULL, error);
        }
        if (!apply(parser, option, member, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool parse_arguments(struct parser *parser, struct gp_error *error) {
    bool in_options = true;
    bool ok = true;
    while (ok && *parser->next) {
        char *word = *parser->next++;
        if (!in_options || word[0] != '-' || !word[1]) {
            GP_PUSH(parser->operands, word);
            bool is_pid = parser->command->takes_pid && !word[strspn(word, "0123456789")];
            in_options &= !parser->command->runs_program || is_pid;
        } else if (strcmp(word, "--") == 0) {
            in_options = false;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            parser->wants_help = true;
        } else if (word[1] == '-') {
            ok = parse_long(parser, word + 2, error);
        } else {
            ok = parse_letters(parser, word + 1, error);
        }
    }
    GP_PUSH(parser->operands, NULL);
    return ok;
}

static void free_word_lists(const struct command *command, char *settings) {
    for (int i = 0; i < MOST_OPTION_GROUPS && command->groups[i].options; i++) {
        const struct option_group *group = &command->groups[i];
        for (const struct option_spec *option = group->options; option->name; option++) {
            if (option->parse == parse_repeated) {
                free(((word_list *)(settings + group->offset + option->offset))->items);
            }
        }
    }
}

int run_command(const struct command *command, char **arguments) {
    struct parser parser = {
        .command = command,
        .settings = gp_allocate(1, command->settings_size),
        .next = arguments,
    };
    if (command->defaults) {
        memcpy(parser.settings, command->defaults, command->settings_size);
    }
    struct gp_error error;
    int status = STATUS_OK;
    if (!parse_arguments(&parser, &error)) {
        status = print_error(&error);
        fprintf(stderr, "Try 'gpuperf %s --help'.\n", command->name);
    } else if (parser.wants_help) {
        print_command_help(command, stdout);
    } else {
        status = command->run(parser.settings, parser.operands.items);
    }
    free_word_lists(command, parser.settings);
    free(parser.operands.items);
    free(parser.settings);
    return status;
}
