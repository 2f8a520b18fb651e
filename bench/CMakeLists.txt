add_executable(null_server null_server.c)
