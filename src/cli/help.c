#include "cli/help.h"

#include "base/text.h"

enum { HELP_COLUMN = 30 };

static void print_option(FILE *out, const Option *option)
{
    int width = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s%s%s", option->name, option->value_name ? " " : "",
                     option->value_name ? option->value_name : "");
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_usage(FILE *out, const CommandEntry *command, bool is_first)
{
    fprintf(out, "%s keeper-bench %s%s%s\n           %s\n", is_first ? "Usage:" : "      ",
            command->name ? command->name : "", command->name ? " " : "", command->usage,
            command->help);
}

static void print_examples(FILE *out, const CommandEntry *command)
{
    fputs("\nFor example:\n", out);
    for (Bytes rest = bytes_of(command->examples); rest.size;) {
        Bytes line = text_split(&rest, '\n');
        fprintf(out, "  keeper-bench %.*s\n", (int)line.size, line.data);
    }
}

void help_print(FILE *out, Command command)
{
    bool is_run = command == COMMAND_RUN;
    for (Command shown = 0; shown < COMMAND_COUNT; shown++)
        if (shown == command || is_run)
            print_usage(out, &COMMANDS[shown], shown == command);
    if (is_run)
        fputs("\nBenchmarks ClickHouse Keeper or any ZooKeeper-compatible service.\n"
              "Each command has its own --help.\n",
              out);
    print_examples(out, &COMMANDS[command]);
    fputs(is_run ? "\nFlags override the config. Defaults are in brackets.\n"
                   "A time is in seconds, or like 500ms, 90s or 10m. A number may be like 5k or "
                   "4KiB.\n\n"
                 : "\n",
          out);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option_is_for(option, command))
            print_option(out, option);
    if (!is_run)
        return;
    fputs("\nThe roots under 'setup' are deleted before and after a run.\n"
          "A replay changes and removes the paths in its log: on a server with real data, use "
          "--prefix.\n"
          "Exit codes: 0 the run ended by its limit or a signal; 1 it failed; 2 bad flags or "
          "input;\n3 a threshold, a guarantee or an invariant was missed, or a regression found.\n",
          out);
}
