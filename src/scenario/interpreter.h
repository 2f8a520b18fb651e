/* Internal to scenario/: compiles the script for a thread, and gives each worker its globals. */
#pragma once

#include "scenario/state.h"

/* The text to compile, from that of the script's file. */
bool interpreter_prepare_source(const ScenarioSettings *settings, Buffer *source, Error *error);

/* Fails on a syntax error. Free it in any case; a zeroed one may be freed too. */
bool interpreter_init(Interpreter *interpreter, Scenario *scenario, Error *error);
void interpreter_free(Interpreter *interpreter);

/* For a worker that has its interpreter and number: runs the script's top level. */
bool interpreter_add_worker(ScriptWorker *worker, Error *error);

/* Only inside sandbox_run. Gives the worker a fresh coroutine, and drops any that it has. */
void interpreter_renew_coroutine(ScriptWorker *worker);

/* Pushes the worker's global of that name, and returns its type. It runs none of the script. */
int interpreter_push_global(lua_State *lua, const ScriptWorker *worker, const char *name);

/* Words the error on top of the worker's stack, with the interpreter's traceback. */
void interpreter_describe_error(const ScriptWorker *worker, Error *error);
