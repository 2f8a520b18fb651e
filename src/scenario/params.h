/* Internal to scenario/: the script's parameters, as `bench.params` and through `bench.param`. */
#pragma once

#include "scenario/state.h"

/* A table of those that are given. Plain decimals become numbers, and true and false booleans. */
void params_push_table(lua_State *lua, const ScenarioSettings *settings);

/* bench.param(name, default): the given value, which must have the type of the default. */
int params_get(lua_State *lua);

/* Once the top level has run: fails for a given one that the script does not take. */
bool params_check_names(const Scenario *scenario, Error *error);

/* Adds the given ones that `object` lacks, as a result shows them. */
void params_put_given(json_object *object, lua_State *lua, const ScenarioSettings *settings);
