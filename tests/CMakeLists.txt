enable_testing()

# A plain build must work without the test packages.
pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  add_custom_target(test-programs
    COMMAND ${CMAKE_COMMAND} -E echo "The tests need cmocka; install libcmocka-dev"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

# The tests' own code need not be fast, and builds much sooner this way.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-O0 -Wall -Wextra -Wshadow -Wno-unused-parameter)

# The tests start the program thousands of times, and a start takes a fifth less this way.
if(SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_link_options(keeper-bench PRIVATE -static-libasan -static-libubsan -static-libtsan)
endif()

file(GLOB SUPPORT CONFIGURE_DEPENDS unit/support/*.c)
add_library(unit_support STATIC ${SUPPORT})
target_include_directories(unit_support PUBLIC unit)
target_compile_definitions(unit_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(unit_support PUBLIC core PkgConfig::CMOCKA)

add_executable(histogram_tool unit/stats/histogram_tool.c)
target_link_libraries(histogram_tool PRIVATE core)

add_custom_target(test-programs)
add_dependencies(test-programs keeper-bench null_server histogram_tool)

# unit/base/test_text.c becomes the program and test base_text.
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*/test_*.c)
foreach(source ${UNIT_TESTS})
  string(REGEX REPLACE "unit/(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(test-programs ${name})
endforeach()
