/* Makes the manual page and the bash completion from the option table, at build time.
 *
 *   fill_template TEMPLATE OUTPUT
 *
 * A line of the template that holds one of MARKS is replaced; the others are copied. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/option_table.h"

static void roff_text(FILE *out, const char *text)
{
    fputs("\\&", out); /* so that a leading dot is no request */
    for (; *text; text++) {
        if (*text == '\'')
            fputs("\\(aq", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else
            fprintf(out, "%s%c", *text == '-' ? "\\" : "", *text);
    }
}

static void roff_styled(FILE *out, char font, const char *before, const char *text)
{
    fprintf(out, "\\f%c%s", font, before);
    roff_text(out, text);
    fputs("\\fR", out);
}

static void roff_option(FILE *out, const Option *option, bool has_config)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    roff_styled(out, 'B', "\\-\\-", option->name);
    if (option->value_name)
        roff_styled(out, 'I', " ", option->value_name);
    fputc('\n', out);
    roff_text(out, option->help);
    if (has_config && option->config_key) {
        fputs("\n.br\nconfig key: ", out);
        roff_styled(out, 'B', "", option->config_key);
    }
    fputc('\n', out);
}

static void write_title(FILE *out)
{
    fputs(".TH KEEPER\\-BENCH 1 \"\" \"keeper\\-bench " KEEPER_BENCH_VERSION "\"\n", out);
}

static void write_synopsis(FILE *out)
{
    for (const CommandEntry *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        fputs(".TP\n\\fBkeeper\\-bench\\fR", out);
        if (command->name)
            roff_styled(out, 'B', " ", command->name);
        fputc(' ', out);
        roff_text(out, command->usage);
        fputc('\n', out);
        roff_text(out, command->help);
        fputc('\n', out);
    }
}

static bool is_common(const Option *option)
{
    return option->commands == (1u << COMMAND_COUNT) - 1;
}

static void write_options(FILE *out)
{
    for (Command command = 0; command < COMMAND_COUNT; command++) {
        fprintf(out, ".SS For %s\n", COMMANDS[command].name ? COMMANDS[command].name : "a run");
        for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
            if (option_is_for(option, command) && !is_common(option))
                roff_option(out, option, command == COMMAND_RUN);
    }
    fputs(".SS For every command\n", out);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (is_common(option))
            roff_option(out, option, false);
}

static void write_commands(FILE *out)
{
    for (Command command = 0; command < COMMAND_COUNT; command++) {
        fprintf(out, "        [%s]='", COMMANDS[command].name ? COMMANDS[command].name : "-");
        for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
            if (option_is_for(option, command))
                fprintf(out, " --%s", option->name);
        fputs("'\n", out);
    }
}

static void write_values(FILE *out)
{
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (!option->value_name)
            continue;
        fputs("    ", out);
        if (option->letter)
            fprintf(out, "-%c | ", option->letter);
        fprintf(out, "--%s) value='%s' ;;\n", option->name, option->value_name);
    }
}

static const struct {
    const char *text;
    void (*write)(FILE *out);
} MARKS[] = {{"@TITLE@", write_title},
             {"@SYNOPSIS@", write_synopsis},
             {"@OPTIONS@", write_options},
             {"@COMMANDS@", write_commands},
             {"@VALUES@", write_values}};

static void fill_line(FILE *out, const char *line)
{
    for (size_t i = 0; i < sizeof MARKS / sizeof *MARKS; i++) {
        if (strstr(line, MARKS[i].text)) {
            MARKS[i].write(out);
            return;
        }
    }
    fputs(line, out);
}

static _Noreturn void fail(const char *path)
{
    perror(path);
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: fill_template TEMPLATE OUTPUT\n", stderr);
        return 2;
    }
    FILE *in = fopen(argv[1], "r");
    if (!in)
        fail(argv[1]);
    FILE *out = fopen(argv[2], "w");
    if (!out)
        fail(argv[2]);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, in) >= 0;)
        fill_line(out, line);
    free(line);
    if (ferror(in) || fclose(in))
        fail(argv[1]);
    if (ferror(out) || fclose(out))
        fail(argv[2]);
    return 0;
}
