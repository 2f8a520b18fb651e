#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/endpoint.h"
#include "run/goals.h"

typedef struct {
    const char *name;
    char letter;
    const char *value_name; /* NULL for a flag without a value */
    const char *config_key;
    const char *help;
    Command command; /* COMMAND_COUNT for all */
} Option;

#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* most flags are COMMAND_RUN's */
static const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_CONFIG] = {"config", 0, "FILE", NULL, "the workload, in YAML or XML"},
    [OPTION_HOSTS] = {"hosts", 'h', "HOST:PORT...", NULL,
                      "servers, in place of the config's endpoints"},
    [OPTION_CONCURRENCY] = {"concurrency", 'c', "N", "concurrency", "number of workers (1)"},
    [OPTION_ITERATIONS] = {"iterations", 'i', "N", "iterations",
                           "stop after N requests (0: no limit)"},
    [OPTION_TIME_LIMIT] = {"time-limit", 't', "SECONDS", "timelimit",
                           "stop after this time (0: no limit)"},
    [OPTION_REPORT_DELAY] = {"report-delay", 'd', "SECONDS", "report_delay",
                             "time between reports (1; 0: only at the end)"},
    [OPTION_CONTINUE_ON_ERRORS] = {"continue_on_errors", 0, NULL, "continue_on_error",
                                   "count failed requests and go on"},
    [OPTION_RATE] = {"rate", 0, "N", "rate", "send N requests a second, however the server does"},
    [OPTION_THRESHOLD] = {"threshold", 0, "EXPR", NULL,
                          "exit 3 unless, say, 'p99<=5ms'; may repeat"},
    [OPTION_FIND_MAX_RATE] = {"find-max-rate", 0, NULL, "find_max_rate",
                              "search for the highest rate; -t is one step (10)"},
    [OPTION_SEED] = {"seed", 0, "N", "generator.seed", "repeat a run's tree and requests (random)"},
    [OPTION_THREADS] = {"threads", 0, "N", "threads", "event loops (one for each core, if useful)"},
    [OPTION_OUTPUT] = {"output", 0, "FILE", "output.file",
                       "write the result as JSON; - is standard output"},
    [OPTION_DRY_RUN] = {"dry-run", 0, NULL, NULL,
                        "check the config and print the plan; do not connect"},
    [OPTION_NO_SETUP] = {"no-setup", 0, NULL, NULL, "use the tree that is there, and leave it"},
    [OPTION_NO_CLEANUP] = {"no-cleanup", 0, NULL, NULL, "leave the setup tree afterwards"},
    [OPTION_LOG] = {"input-request-log", 0, "FILE", NULL,
                    "replay this log; may repeat; - is standard input"},
    [OPTION_SPEED] = {"speed", 0, "X", "replay.speed",
                      "replay at X times the recorded pace (0: flat out)"},
    [OPTION_PREFIX] = {"prefix", 0, "PATH", "replay.prefix", "replay below this path"},
    [OPTION_NO_PREPARE] = {"no-prepare", 0, NULL, NULL,
                           "replay without creating the log's starting tree"},
    [OPTION_FORCE] = {"force", 0, NULL, NULL, "replay in place although the server looks live"},
    [OPTION_SNAPSHOT_PATH] = {"setup-nodes-snapshot-path", 0, "DIR", NULL,
                              "write the starting tree as a snapshot; replay nothing"},
    [OPTION_SNAPSHOT_FORMAT] = {"snapshot-format", 0, "NAME", NULL,
                                "keeper or zookeeper (as the folder's files, else keeper)"},
    [OPTION_ROWS] = {"rows", 0, NULL, NULL, "inspect: print each row as JSON, not a summary",
                     COMMAND_INSPECT},
    [OPTION_HELP] = {"help", 0, NULL, NULL, "show this help", COMMAND_COUNT},
    [OPTION_VERSION] = {"version", 0, NULL, NULL, "show the version", COMMAND_COUNT},
};

/* Reserved names, refused by name so that a script does not mistake them for typing errors. */
static const char *const UNBUILT_FLAGS[] = {"html", "shard", "run-id"};
static const char *const UNBUILT_COMMANDS[] = {"report", "compare", "merge"};

enum { PLAIN_WORD = 1, FIRST_LONG_CODE = 256, HELP_COLUMN = 30 };

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool reject_flag(const char *word, Error *error)
{
    char name[64];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    if (strcmp(name, "storage") == 0)
        return error_set(error,
                         "--storage drives Keeper's store inside the ClickHouse process, which no "
                         "other program can do; benchmark a running server with --hosts");
    if (is_among(name, UNBUILT_FLAGS, COUNT_OF(UNBUILT_FLAGS)))
        return error_set(error, "--%s is not supported yet", name);
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        spelling_consider(&spelling, OPTIONS[i].name);
    if (spelling.nearest)
        return error_set(error, "unknown flag --%s; did you mean --%s?", name, spelling.nearest);
    return error_set(error, "unknown flag --%s; see --help", name);
}

static OptionId option_of_code(int code)
{
    OptionId id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_CODE + (int)id &&
           (code == 0 || code != OPTIONS[id].letter))
        id++;
    return id;
}

static bool reject_use(int code, const char *word, Error *error)
{
    OptionId id = option_of_code(optopt);
    if (id == OPTION_COUNT)
        return optopt ? error_set(error, "unknown flag -%c; see --help", optopt)
                      : reject_flag(word, error);
    if (code == ':')
        return error_set(error, "--%s needs a value (%s); see --help", OPTIONS[id].name,
                         OPTIONS[id].value_name);
    return error_set(error, "--%s takes no value", OPTIONS[id].name);
}

static bool reject_word(const char *word, bool is_first, Error *error)
{
    if (is_first && is_among(word, UNBUILT_COMMANDS, COUNT_OF(UNBUILT_COMMANDS)))
        return error_set(error, "the command '%s' is not supported yet", word);
    return error_set(error, "unexpected word '%.200s'; a config file goes after --config", word);
}

static void describe_for_getopt(struct option *long_options, Buffer *letters)
{
    buffer_printf(letters, "-:"); /* words come in order, and errors are ours to print */
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &OPTIONS[i];
        long_options[i] =
            (struct option){option->name, option->value_name ? required_argument : no_argument,
                            NULL, FIRST_LONG_CODE + (int)i};
        if (option->letter)
            buffer_printf(letters, "%c%s", option->letter, option->value_name ? ":" : "");
    }
}

static bool take_flags(int argc, char **argv, const char *letters,
                       const struct option *long_options, Arguments *arguments, Error *error)
{
    OptionId last = OPTION_COUNT;
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return reject_use(code, argv[optind - 1], error);
        if (code == PLAIN_WORD && arguments->command == COMMAND_INSPECT) {
            arguments->logs[arguments->log_count++] = optarg;
            continue;
        }
        if (code == PLAIN_WORD && last != OPTION_HOSTS)
            return reject_word(optarg, optind == 2, error);
        last = code == PLAIN_WORD ? last : option_of_code(code);
        if (OPTIONS[last].command != arguments->command && OPTIONS[last].command != COMMAND_COUNT)
            return error_set(error, "--%s is %s 'inspect'; see --help", OPTIONS[last].name,
                             arguments->command == COMMAND_INSPECT ? "not for" : "only for");
        if (last == OPTION_HOSTS)
            buffer_printf(&arguments->hosts, "%s%s", arguments->values[last] ? "," : "", optarg);
        else if (last == OPTION_LOG)
            arguments->logs[arguments->log_count++] = optarg;
        else if (last == OPTION_THRESHOLD)
            arguments->thresholds[arguments->threshold_count++] = optarg;
        else if (arguments->values[last] && OPTIONS[last].value_name)
            return error_set(error, "--%s is given twice; keep one", OPTIONS[last].name);
        arguments->values[last] = OPTIONS[last].value_name ? optarg : "true";
    }
    while (arguments->command == COMMAND_INSPECT && optind < argc) /* after "--" */
        arguments->logs[arguments->log_count++] = argv[optind++];
    return optind >= argc || reject_word(argv[optind], false, error);
}

static bool check_companion(const Arguments *arguments, OptionId flag, OptionId needed,
                            Error *error)
{
    return !arguments->values[flag] || arguments->values[needed] ||
           error_set(error, "--%s needs --%s", OPTIONS[flag].name, OPTIONS[needed].name);
}

static bool check_companions(const Arguments *arguments, Error *error)
{
    return check_companion(arguments, OPTION_NO_PREPARE, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_FORCE, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_PATH, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_FORMAT, OPTION_SNAPSHOT_PATH, error);
}

bool options_parse(int argc, char **argv, Arguments *arguments, Error *error)
{
    /* Scripts written for ClickHouse run "<binary> keeper-bench ...". */
    int skipped = argc > 1 && strcmp(argv[1], "keeper-bench") == 0;
    if (argc > skipped + 1 && strcmp(argv[skipped + 1], "inspect") == 0) {
        arguments->command = COMMAND_INSPECT;
        skipped++;
    }
    arguments->logs = memory_zeroed((size_t)argc, sizeof *arguments->logs);
    arguments->thresholds = memory_zeroed((size_t)argc, sizeof *arguments->thresholds);
    struct option long_options[OPTION_COUNT + 1] = {0};
    Buffer letters = {0};
    describe_for_getopt(long_options, &letters);
    bool ok = take_flags(argc - skipped, argv + skipped, buffer_text(&letters), long_options,
                         arguments, error);
    buffer_free(&letters);
    return ok && check_companions(arguments, error);
}

void options_free(Arguments *arguments)
{
    buffer_free(&arguments->hosts);
    free(arguments->logs);
    free(arguments->thresholds);
}

void options_apply(Arguments *arguments, Config *config)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s", OPTIONS[i].name);
        if (arguments->values[i] && OPTIONS[i].config_key)
            config_override(config, OPTIONS[i].config_key, arguments->values[i], flag);
    }
    if (arguments->threshold_count)
        goals_override(config, arguments->thresholds, arguments->threshold_count);
    if (arguments->values[OPTION_HOSTS])
        endpoints_override(config, buffer_text(&arguments->hosts));
}

void options_print_help(FILE *out)
{
    fputs("Usage: keeper-bench --config FILE [options]\n"
          "       keeper-bench --input-request-log LOG --hosts HOST:PORT [options]\n"
          "       keeper-bench inspect [--rows] LOG...   summarise request logs; - is standard "
          "input\n\n"
          "Benchmarks ClickHouse Keeper or any ZooKeeper-compatible service.\n"
          "Flags override the config. Defaults are in brackets.\n\n",
          out);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &OPTIONS[i];
        int width =
            option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
        width +=
            fprintf(out, "--%s %s", option->name, option->value_name ? option->value_name : "");
        if (width >= HELP_COLUMN) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
    fputs("\nThe roots under 'setup' are deleted before and after a run.\n"
          "A replay changes and removes the paths in its log: on a server with real data, use "
          "--prefix.\n"
          "Exit codes: 0 the run ended by its limit or a signal; 1 it failed; 2 bad flags or "
          "input;\n"
          "3 a threshold was missed.\n",
          out);
}
