#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/endpoint.h"
#include "run/goals.h"

enum { PLAIN_WORD = 1, FIRST_LONG_CODE = 256 };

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
    /* ClickHouse's tool has underscores in this one flag, where people type hyphens. */
    long_options[OPTION_COUNT] = long_options[OPTION_CONTINUE_ON_ERRORS];
    long_options[OPTION_COUNT].name = "continue-on-errors";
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
    return error_set(error, "--%s is only for '%s'; see --help", option->name,
                     COMMANDS[__builtin_ctz(option->commands)].name);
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
    if (command->operand && arguments->operands.count == 0)
        return error_set(error, "%s needs %s, or - for standard input", command->name,
                         command->operand);
    if (arguments->command == COMMAND_MERGE && !arguments->values[OPTION_OUTPUT])
        return error_set(error, "merge needs --output FILE, or --output - for standard output");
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
    return check_companion(arguments, OPTION_NO_PREPARE, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_FORCE, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_PATH, OPTION_LOG, error) &&
           check_companion(arguments, OPTION_SNAPSHOT_FORMAT, OPTION_SNAPSHOT_PATH, error);
}

bool options_parse(int argc, char **argv, Arguments *arguments, Error *error)
{
    /* Scripts written for ClickHouse run "<binary> keeper-bench ...". */
    int skipped = argc > 1 && strcmp(argv[1], "keeper-bench") == 0;
    for (Command command = COMMAND_RUN + 1; command < COMMAND_COUNT; command++)
        if (argc > skipped + 1 && strcmp(argv[skipped + 1], COMMANDS[command].name) == 0)
            arguments->command = command;
    skipped += arguments->command != COMMAND_RUN;
    struct option long_options[OPTION_COUNT + 2] = {0};
    Buffer letters = {0};
    describe_for_getopt(long_options, &letters);
    bool ok = take_words(argc - skipped, argv + skipped, buffer_text(&letters), long_options,
                         arguments, error);
    buffer_free(&letters);
    return ok && check_companions(arguments, error) && check_operands(arguments, error);
}

void options_free(Arguments *arguments)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        free(arguments->lists[i].items);
    free(arguments->operands.items);
}

void options_apply(const Arguments *arguments, Config *config)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s", OPTIONS[i].name);
        if (arguments->values[i] && OPTIONS[i].config_key)
            config_override(config, OPTIONS[i].config_key, arguments->values[i], flag);
    }
    const Words *thresholds = &arguments->lists[OPTION_THRESHOLD],
                *hosts = &arguments->lists[OPTION_HOSTS];
    if (thresholds->count)
        goals_override(config, thresholds->items, thresholds->count);
    Buffer joined = {0};
    for (size_t i = 0; i < hosts->count; i++)
        buffer_printf(&joined, "%s%s", i ? "," : "", hosts->items[i]);
    if (hosts->count)
        endpoints_override(config, buffer_text(&joined));
    buffer_free(&joined);
}
