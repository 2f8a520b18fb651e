#include "cli/run_config.h"
#include "support/configs.h"

static Error error;

static void release_arguments(void *arguments)
{
    options_free(arguments);
    free(arguments);
}

static void release_config(void *config)
{
    config_destroy(config);
}

/* NULL if the command line is refused. */
static Arguments *parse(const char *line)
{
    char *words[16], *rest = formatted("program %s", line);
    int count = 0;
    while ((words[count] = strsep(&rest, " ")))
        count++;
    Arguments *arguments = unit_defer(release_arguments, memory_zeroed(1, sizeof *arguments));
    return options_parse(count, words, arguments, &error) ? arguments : NULL;
}

static Config *overridden(const char *yaml, const char *line)
{
    Arguments *arguments = parse(line);
    assert_non_null(arguments);
    return unit_defer(release_config, run_config_make(arguments, load_yaml(yaml), NULL, 0));
}

TEST(every_spelling_of_a_flag_overrides_the_config)
{
    const char *lines[] = {"-c 8", "-c8", "--concurrency 8", "--concurrency=8",
                           "keeper-bench -c 8"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_tree(overridden("{concurrency: 2, iterations: 3}", lines[i]),
                    "concurrency=8 iterations=3");
}

TEST(flags_reach_nested_keys_and_keep_their_neighbours)
{
    assert_tree(overridden("output: {file: {path: old}, stdout: 1}", "--output - --seed 5 -t 2"),
                "output{file=- stdout=1} timelimit=2 generator{seed=5}");
}

TEST(hosts_add_up_and_replace_the_endpoints_but_not_their_defaults)
{
    assert_tree(
        overridden("connections: {host: old, connection: {host: old}, connection_timeout_ms: 5}",
                   "-h a b --dry-run --hosts c,d"),
        "connections{connection_timeout_ms=5 host=a,b,c,d}");
}

TEST(a_bad_value_is_blamed_on_the_flag_not_the_file)
{
    Config *config = overridden("concurrency: 2", "-c many");
    config_unsigned(config_child(config->root, "concurrency"), 1, 1, 9);
    assert_rejected(config, "--concurrency: expected a whole number");
}

TEST(a_bad_command_line_is_refused_with_the_reason)
{
    const char *cases[][2] = {
        {"--concurency=2", "unknown flag --concurency; did you mean --concurrency?"},
        {"-Z", "unknown flag -Z"},
        {"--seed", "--seed needs a value"},
        {"--dry-run=yes", "--dry-run takes no value"},
        {"-c 1 --concurrency 2", "--concurrency is given twice"},
        {"main.yaml", "unexpected word 'main.yaml'"},
        {"-h a --dry-run b", "unexpected word 'b'"},
        {"--dry-run keeper-bench", "unexpected word 'keeper-bench'"},
        {"-- extra", "unexpected word 'extra'"},
        {"--storage", "inside the ClickHouse process"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(parse(cases[i][0]));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(the_flag_with_underscores_may_have_hyphens)
{
    assert_tree(overridden("{}", "--continue-on-errors --warmup 2"),
                "warmup_seconds=2 continue_on_error=true");
}
