#include "cli/help.h"

#include "cli/option_table.h"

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

void help_print(FILE *out)
{
    for (const CommandEntry *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++)
        fprintf(out, "%s keeper-bench %s%s%s\n           %s\n",
                command->name ? "      " : "Usage:", command->name ? command->name : "",
                command->name ? " " : "", command->usage, command->help);
    fputs("\nBenchmarks ClickHouse Keeper or any ZooKeeper-compatible service.\n"
          "Flags override the config. Defaults are in brackets.\n\n",
          out);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        print_option(out, option);
    fputs("\nThe roots under 'setup' are deleted before and after a run.\n"
          "A replay changes and removes the paths in its log: on a server with real data, use "
          "--prefix.\n"
          "Exit codes: 0 the run ended by its limit or a signal; 1 it failed; 2 bad flags or "
          "input;\n3 a threshold was missed, or a regression found.\n",
          out);
}
