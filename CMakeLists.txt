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
  # A request crosses five modules; without link-time inlining it costs noticeably more.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT HAS_LTO)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  libevent_core openssl yaml-0.1 expat json-c zlib liblz4 libzstd liblzma libbrotlidec snappy)
find_package(BZip2 REQUIRED)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/cli/main\\.c$")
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
