#include "protocol/error_codes.h"
#include "support/unit.h"

TEST(every_error_code_of_zookeeper_and_keeper_has_a_name_of_its_own)
{
    static const int32_t RANGES[][2] = {{-10, 0},     {-14, -12},   {-103, -100},
                                        {-108, -108}, {-125, -110}, {-127, -127}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(RANGES); i++) {
        for (int32_t code = RANGES[i][0], named; code <= RANGES[i][1]; code++, count++) {
            assert_true(error_code_from_name(bytes_of(error_code_name(code)), &named));
            assert_int_equal(named, code);
        }
    }
    assert_int_equal(count, ERROR_CODE_COUNT - 1);
}

TEST(an_unknown_error_code_is_shown_with_its_number)
{
    assert_string_equal(error_code_text(ZNONODE).text, "ZNONODE (no such node)");
    assert_string_equal(error_code_text(-999).text,
                        "ZUNKNOWN (-999, an error code unknown to this program)");
    assert_contains(error_code_meaning(INT32_MIN + 1), "-2147483647");
}
