cmake_minimum_required(VERSION 3.18)
project(keeper-bench VERSION 0.1.0 LANGUAGES C)

set(SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
option(WERROR "Treat warnings in src/ as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
add_compile_definitions(_GNU_SOURCE KEEPER_BENCH_VERSION="${PROJECT_VERSION}")

if(SANITIZE)
  add_compile_options(-fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1)
  add_link_options(-fsanitize=${SANITIZE})
elseif(CMAKE_BUILD_TYPE STREQUAL Release)
  # Assertions lie on the path of every request too, so only the sanitizers' builds keep them.
  add_compile_definitions(NDEBUG)
  # A request crosses five modules; without link-time inlining it costs noticeably more.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT HAS_LTO)
  # On x86, GCC clears and copies a log's rows with instructions that are slower than libc's.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP_STRATEGY)
  add_compile_options($<$<BOOL:${HAS_STRINGOP_STRATEGY}>:-mstringop-strategy=libcall>)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  libevent_core libevent_extra openssl yaml-0.1 expat json-c zlib liblz4 libzstd liblzma
  libbrotlidec snappy libsasl2 lua5.4 libpcap)
find_package(BZip2 REQUIRED)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/cli/main\\.c$")

# Adds a source that defines `const char name[]` with the text of the files that follow.
function(embed_text name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(digits "")
  foreach(file ${ARGN})
    file(READ ${file} more_digits HEX)
    string(APPEND digits ${more_digits})
  endforeach()
  string(REGEX REPLACE ".." "\\\\x\\0" escaped ${digits})
  file(CONFIGURE OUTPUT ${name}.c CONTENT "const char ${name}[] = \"${escaped}\";\n")
  set(SOURCES ${SOURCES} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c PARENT_SCOPE)
endfunction()
set(PAGE_STYLES page.css controls.css media.css)
set(PAGE_SCRIPTS elements.js axes.js chart.js readout.js zoom.js settings.js page.js)
list(TRANSFORM PAGE_STYLES PREPEND src/report/html/)
list(TRANSFORM PAGE_SCRIPTS PREPEND src/report/html/)
embed_text(HTML_STYLE ${PAGE_STYLES})
embed_text(HTML_SCRIPT ${PAGE_SCRIPTS})
file(GLOB EXAMPLES CONFIGURE_DEPENDS examples/*.yaml examples/*.xml examples/scenarios/*.lua)
foreach(file ${EXAMPLES})
  get_filename_component(name ${file} NAME_WE)
  string(MAKE_C_IDENTIFIER EXAMPLE_${name} symbol)
  embed_text(${symbol} ${file})
endforeach()

add_library(core STATIC ${SOURCES})
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES BZip2::BZip2 Threads::Threads m)

add_executable(keeper-bench src/cli/main.c)
target_link_libraries(keeper-bench PRIVATE core)

set(WARNINGS -Wall -Wextra -Wshadow $<$<BOOL:${WERROR}>:-Werror>)
foreach(target core keeper-bench)
  target_compile_options(${target} PRIVATE ${WARNINGS})
endforeach()
if(HAS_LTO)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
  set_target_properties(core keeper-bench PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()

add_subdirectory(packaging)
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(tests EXCLUDE_FROM_ALL)
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
