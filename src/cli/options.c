#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { PLAIN_WORD = 1, FIRST_LONG_CODE = 256 };

static const struct {
    const char *name;
    OptionId id;
} ALIASES[] = {
    /* ClickHouse's tool has underscores in this one flag, where people type hyphens. */
    {"continue-on-errors", OPTION_CONTINUE_ON_ERRORS},
    /* Short forms that scripts may use, and that newer flags would make ambiguous. */
    {"w", OPTION_WARMUP},
    {"re", OPTION_REPORT_DELAY},
    {"rep", OPTION_REPORT_DELAY},
    {"o", OPTION_OUTPUT},
    {"ou", OPTION_OUTPUT},
    {"out", OPTION_OUTPUT},
    {"outp", OPTION_OUTPUT},
    {"outpu", OPTION_OUTPUT},
    {"p", OPTION_PREFIX},
    {"fo", OPTION_FORCE},
    {"for", OPTION_FORCE},
    {"m", OPTION_MAX_REGRESSION},
    {"ma", OPTION_MAX_REGRESSION},
    {"v", OPTION_VERSION},
    {"ve", OPTION_VERSION},
    {"ver", OPTION_VERSION},
};

static bool reject_flag(const char *word, Error *error)
{
    char name[64];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    if (strcmp(name, "storage") == 0)
        return error_set(error,
                         "--storage drives Keeper's store inside the ClickHouse process, which no "
                         "other program can do; benchmark a running server with --hosts");

    Spelling spelling = {.typed = name};
    const char *first_match = NULL;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        spelling_consider(&spelling, OPTIONS[i].name);
        if (!name[0] || strncmp(OPTIONS[i].name, name, strlen(name)) != 0)
            continue;
        if (first_match)
            return error_set(error, "--%s could be --%s or --%s; write the flag in full", name,
                             first_match, OPTIONS[i].name);
        first_match = OPTIONS[i].name;
    }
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
    Spelling spelling = {.typed = word};
    for (Command command = COMMAND_RUN + 1; command < COMMAND_COUNT && is_first; command++)
        spelling_consider(&spelling, COMMANDS[command].name);
    if (spelling.nearest)
        return error_set(error, "unknown command '%.200s'; did you mean '%s'?", word,
                         spelling.nearest);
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
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++) {
        long_options[OPTION_COUNT + i] = long_options[ALIASES[i].id];
        long_options[OPTION_COUNT + i].name = ALIASES[i].name;
    }
}

static void add_word(Words *words, const char *word)
{
    words->items = memory_grow(words->items, &words->capacity, words->count + 1, sizeof word);
    words->items[words->count++] = word;
}

static bool reject_command(const Option *option, Command command, Error *error)
{
    if (command != COMMAND_RUN)
        return error_set(error, "--%s is not for '%s'; see --help", option->name,
                         COMMANDS[command].name);
    const char *owner = COMMANDS[__builtin_ctz(option->commands)].name;
    return error_set(error, "--%s is only for '%s'; see %s --help", option->name, owner, owner);
}

static bool take_flag(Arguments *arguments, OptionId id, const char *value, Error *error)
{
    const Option *option = &OPTIONS[id];
    if (!option_is_for(option, arguments->command))
        return reject_command(option, arguments->command, error);
    if (arguments->values[id] && option->value_name && option->repetition == GIVEN_ONCE)
        return error_set(error, "--%s is given twice; keep one", option->name);
    arguments->values[id] = option->value_name ? value : "true";
    add_word(&arguments->lists[id], arguments->values[id]);
    return true;
}

static bool take_operand(Arguments *arguments, const char *word, bool is_first, Error *error)
{
    if (!COMMANDS[arguments->command].operand)
        return reject_word(word, is_first, error);
    add_word(&arguments->operands, word);
    return true;
}

static bool take_words(int argc, char **argv, const char *letters,
                       const struct option *long_options, Arguments *arguments, Error *error)
{
    OptionId last = OPTION_COUNT;
    bool ok = true;
    optind = 0;
    for (int code; ok && (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return reject_use(code, argv[optind - 1], error);
        last = code == PLAIN_WORD ? last : option_of_code(code);
        if (last < OPTION_COUNT &&
            (code != PLAIN_WORD || OPTIONS[last].repetition == GIVEN_AS_LIST))
            ok = take_flag(arguments, last, optarg, error);
        else if (last == OPTION_SWEEP || last == OPTION_SET)
            ok = error_set(error,
                           "unexpected word after --%s %s; write that as one word with no spaces, "
                           "and repeat the flag for another key",
                           OPTIONS[last].name, OPTIONS[last].value_name);
        else if (arguments->values[OPTION_TO]) /* it could belong to either side */
            ok = error_set(error,
                           "unexpected word '%.200s'; put it before --to, or directly after it",
                           optarg);
        else
            ok = take_operand(arguments, optarg, optind == 2, error);
    }
    while (ok && optind < argc) /* after "--" */
        ok = take_operand(arguments, argv[optind++], false, error);
    return ok;
}

static bool check_operands(const Arguments *arguments, Error *error)
{
    const CommandEntry *command = &COMMANDS[arguments->command];
    if (arguments->values[OPTION_HELP] || arguments->values[OPTION_VERSION])
        return true;
    if (arguments->command == COMMAND_WORKLOADS)
        return arguments->operands.count <= 1 ||
               error_set(error, "workloads takes one name at most");
    if (command->operand && arguments->operands.count == 0)
        return error_set(error, "%s needs %s, or - for standard input", command->name,
                         command->operand);
    if ((arguments->command == COMMAND_MERGE || arguments->command == COMMAND_CONVERT) &&
        !arguments->values[OPTION_OUTPUT])
        return error_set(error, "%s needs --output FILE, or --output - for standard output",
                         command->name);
    return arguments->command != COMMAND_COMPARE || arguments->values[OPTION_TO] ||
           error_set(error, "compare needs two sides: compare %s", command->usage);
}

static bool check_companion(const Arguments *arguments, OptionId flag, OptionId needed,
                            Error *error)
{
    return !arguments->values[flag] || arguments->values[needed] ||
           error_set(error, "--%s needs --%s", OPTIONS[flag].name, OPTIONS[needed].name);
}

static bool check_companions(const Arguments *arguments, Error *error)
{
    return (arguments->command != COMMAND_RUN ||
            check_companion(arguments, OPTION_SERVER_PORT, OPTION_LOG, error)) &&
           check_companion(arguments, OPTION_NO_PREPARE, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_PATH, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_FORMAT, OPTION_SNAPSHOT_PATH, error);
}

bool options_ask_for_series(const Arguments *arguments)
{
    const char *const *given = arguments->values;
    return given[OPTION_SWEEP] || given[OPTION_REPEAT] || given[OPTION_AGAINST] ||
           given[OPTION_OUTPUT_DIR];
}

static bool check_series(const Arguments *arguments, Error *error)
{
    const char *const *given = arguments->values;
    if (arguments->command != COMMAND_RUN)
        return true;
    if (given[OPTION_FORMAT] && (!given[OPTION_AGAINST] || given[OPTION_SWEEP]))
        return error_set(error, "--format is for 'report', 'compare', and --against without "
                                "--sweep; save the results, and give them to 'report'");
    if (options_ask_for_series(arguments) && given[OPTION_OUTPUT])
        return error_set(error, "--output takes one result, and this is a series of runs; use "
                                "--output-dir FOLDER");
    if (options_ask_for_series(arguments) && given[OPTION_SNAPSHOT_PATH])
        return error_set(error, "--setup-nodes-snapshot-path sends nothing, so it takes no series");
    return check_companion(arguments, OPTION_MAX_REGRESSION, OPTION_AGAINST, error);
}

static bool read_server_ports(Arguments *arguments, Error *error)
{
    const Words *words = &arguments->lists[OPTION_SERVER_PORT];
    arguments->server_ports = arena_alloc(&arguments->arena, words->count * sizeof(uint16_t));
    for (size_t i = 0; i < words->count; i++) {
        uint64_t port;
        if (!text_to_unsigned(words->items[i], &port) || port == 0 || port > UINT16_MAX)
            return error_set(error,
                             "--server-port: expected a number from 1 to %d, got '%.60s'; for "
                             "several ports, repeat the flag",
                             UINT16_MAX, words->items[i]);
        arguments->server_ports[i] = (uint16_t)port;
    }
    return true;
}

static bool read_assignments(Arguments *arguments, OptionId id, const char *flag,
                             Assignment **assignments, Error *error)
{
    const Words *words = &arguments->lists[id];
    *assignments = arena_alloc(&arguments->arena, words->count * sizeof **assignments);
    for (size_t i = 0; i < words->count; i++)
        if (!assignment_parse(*assignments + i, flag, words->items[i], &arguments->arena, error))
            return false;
    return true;
}

static const char *join_hosts(Arguments *arguments, OptionId id)
{
    const Words *hosts = &arguments->lists[id];
    Buffer joined = {0};
    for (size_t i = 0; i < hosts->count; i++)
        buffer_printf(&joined, "%s%s", i ? "," : "", hosts->items[i]);
    const char *text = hosts->count ? arena_copy(&arguments->arena, buffer_bytes(&joined)) : NULL;
    buffer_free(&joined);
    return text;
}

bool options_parse(int argc, char **argv, Arguments *arguments, Error *error)
{
    /* Scripts written for ClickHouse run "<binary> keeper-bench ...". */
    arguments->is_called_as_clickhouse = argc > 1 && strcmp(argv[1], "keeper-bench") == 0;
    int skipped = arguments->is_called_as_clickhouse;
    for (Command command = COMMAND_RUN + 1; command < COMMAND_COUNT; command++)
        if (argc > skipped + 1 && strcmp(argv[skipped + 1], COMMANDS[command].name) == 0)
            arguments->command = command;
    skipped += arguments->command != COMMAND_RUN;
    struct option long_options[OPTION_COUNT + COUNT_OF(ALIASES) + 1] = {0};
    Buffer letters = {0};
    describe_for_getopt(long_options, &letters);
    bool ok = take_words(argc - skipped, argv + skipped, buffer_text(&letters), long_options,
                         arguments, error);
    buffer_free(&letters);
    arguments->hosts = join_hosts(arguments, OPTION_HOSTS);
    arguments->against = join_hosts(arguments, OPTION_AGAINST);
    return ok && check_companions(arguments, error) && check_series(arguments, error) &&
           check_operands(arguments, error) && read_server_ports(arguments, error) &&
           read_assignments(arguments, OPTION_SET, "--set", &arguments->sets, error) &&
           read_assignments(arguments, OPTION_SWEEP, "--sweep", &arguments->sweeps, error);
}

void options_free(Arguments *arguments)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        free(arguments->lists[i].items);
    free(arguments->operands.items);
    arena_free(&arguments->arena);
}
