#include "metrics/listen_address.h"
#include "support/unit.h"

static const char *parsed(const char *text)
{
    ListenAddress address;
    Error error;
    return formatted("%s", listen_address_parse(text, &address, &error)
                               ? listen_address_text(&address).text
                               : error.text);
}

TEST(the_host_is_optional)
{
    assert_string_equal(parsed("9100"), "127.0.0.1:9100");
    assert_string_equal(parsed("load-1.example:65535"), "load-1.example:65535");
    assert_string_equal(parsed("[::]:1"), "[::]:1");
}

TEST(anything_else_is_refused)
{
    const char *const bad[] = {
        "",          "0",          "65536",       "-1",
        "host",      "host:",      "[::1]",       "::1:9100",
        "[::1:9100", "[]:1",       "[a]:1",       "a b:1",
        "1 ",        "http://a:1", "a:1/metrics", formatted("%s:1", repeated("a", 2000))};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(parsed(bad[i]), "expected PORT");
    assert_contains(parsed(":9100"), "0.0.0.0");
}
