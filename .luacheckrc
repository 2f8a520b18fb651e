std = "lua54"
max_line_length = 100
globals = {"setup", "start", "iteration", "background", "check"}
read_globals = {"bench"}
