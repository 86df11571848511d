// Prints a command's --help from its tables, and gpuperf's own messages.
#include <stdarg.h>
#include <string.h>

#include "command.h"
#include "gpuperf/text.h"

#define HELP_COLUMN 28
#define HELP_WIDTH 80

// Continues a line that has reached `column`, wrapping at words and indenting by `indent`.
static void print_wrapped(FILE *stream, const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > HELP_WIDTH) {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        }
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        }
        text += *text != '\0';
    }
    fputc('\n', stream);
}

void print_help_row(FILE *stream, const char *term, const char *meaning) {
    int column = fprintf(stream, "  %s", term);
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', stream);
        column = 0;
    }
    fprintf(stream, "%*s", HELP_COLUMN - column, "");
    print_wrapped(stream, meaning, HELP_COLUMN, HELP_COLUMN);
}

static void print_option(FILE *stream, const struct option_spec *option) {
    char letter[] = {'-', option->letter, ',', '\0'};
    char *term = gp_format("%3s --%s%s%s", option->letter ? letter : "", option->name,
                           option->value_name && !is_value_optional(option) ? " " : "",
                           option->value_name ? option->value_name : "");
    print_help_row(stream, term, option->help);
    free(term);
}

void print_command_help(const struct command *command, FILE *stream) {
    fprintf(stream, "Usage: gpuperf %s [OPTION]...%s%s\n\n", command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    print_wrapped(stream, command->description, 0, 0);
    fputs("\nOptions:\n", stream);
    for (int i = 0; i < MOST_OPTION_GROUPS && command->groups[i].options; i++) {
        for (const struct option_spec *option = command->groups[i].options; option->name;
             option++) {
            print_option(stream, option);
        }
    }
    if (command->print_more_help) {
        command->print_more_help(stream);
    }
    fputs("\nExamples:\n  ", stream);
    for (const char *at = command->examples; *at; at++) {
        fprintf(stream, *at == '\n' ? "%c  " : "%c", *at);
    }
    fputc('\n', stream);
}

static void print_line(const char *prefix, const char *format, va_list arguments) {
    char *message = NULL;
    if (vasprintf(&message, format, arguments) >= 0) {
        char *safe = gp_printable(message);
        fprintf(stderr, "gpuperf: %s%s\n", prefix, safe);
        free(safe);
        free(message);
    }
}

void print_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void print_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

int print_error(const struct gp_error *error) {
    print_message("%s", error->message);
    return error->is_usage ? STATUS_USAGE : STATUS_FAILED;
}
