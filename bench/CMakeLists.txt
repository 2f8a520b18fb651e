# The instruments are yardsticks, so they do not follow the product's link-time tuning.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# Only the codecs and buffers are shared with the product, so the rest of it need not be built.
file(GLOB SHARED_SOURCES CONFIGURE_DEPENDS ../src/base/*.c ../src/codec/*.c)
add_executable(null_server null_server.c null_protocol.c null_tls.c ${SHARED_SOURCES})
target_include_directories(null_server PRIVATE ../src)
target_link_libraries(null_server PRIVATE PkgConfig::LIBRARIES BZip2::BZip2 Threads::Threads m)

add_executable(floor_client floor_client.c)

find_library(ZOOKEEPER_MT zookeeper_mt)
if(ZOOKEEPER_MT)
  add_executable(peer_libzk peer_libzk.c)
  target_link_libraries(peer_libzk PRIVATE ${ZOOKEEPER_MT})
else()
  add_custom_target(peer_libzk
    COMMAND ${CMAKE_COMMAND} -E echo "Install libzookeeper-mt-dev and run cmake again."
    COMMAND ${CMAKE_COMMAND} -E false)
endif()

add_custom_target(bench-programs)
add_dependencies(bench-programs keeper-bench null_server floor_client peer_libzk)
