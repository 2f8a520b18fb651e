# The manual page, the completion, what `make install` installs, and the Debian package.

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_executable(fill_template fill_template.c ../src/cli/option_table.c)
target_include_directories(fill_template PRIVATE ../src)
target_compile_options(fill_template PRIVATE ${WARNINGS})

set(HERE ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(OUTPUT keeper-bench.1.gz completion.bash
  COMMAND fill_template ${HERE}/keeper-bench.1.in keeper-bench.1
  COMMAND gzip -9nf keeper-bench.1
  COMMAND fill_template ${HERE}/completion.bash.in completion.bash
  DEPENDS fill_template keeper-bench.1.in completion.bash.in
  VERBATIM)
add_custom_target(manual ALL DEPENDS keeper-bench.1.gz completion.bash)

set(DOC share/doc/keeper-bench)
install(TARGETS keeper-bench DESTINATION bin)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/keeper-bench.1.gz DESTINATION share/man/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.bash
  DESTINATION share/bash-completion/completions RENAME keeper-bench)
# Laid out as in the checkout, so that the links between the pages hold.
install(FILES ../README.md ../LICENSE copyright DESTINATION ${DOC})
install(DIRECTORY ../docs ../examples ../deploy DESTINATION ${DOC}
  PATTERN *.sh PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "load generator for ClickHouse Keeper and ZooKeeper")
set(CPACK_PACKAGE_DESCRIPTION
  "Generates workloads or replays ClickHouse's request logs against any
ZooKeeper-compatible service, and reports throughput and latency.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libsasl2-modules")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libsasl2-modules-gssapi-mit)
include(CPack)
