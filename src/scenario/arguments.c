#include "scenario/arguments.h"

#include <stdlib.h>

#define MAX_SECONDS 1e8

static const char *const OPTION_NAMES[] = {"watch",     "ephemeral", "sequential", "container",
                                           "recursive", "ttl",       "version"};

_Noreturn void argument_reject(Argument argument, const char *expected)
{
    lua_State *lua = argument.lua;
    int type = lua_type(lua, argument.index);
    const char *got = type == LUA_TNUMBER ? luaL_tolstring(lua, argument.index, NULL)
                      : type == LUA_TNONE ? "nothing"
                      : type == LUA_TNIL  ? "nil"
                                          : lua_pushfstring(lua, "a %s", lua_typename(lua, type));
    luaL_error(lua, "%s: %s must be %s, got %s", argument.call, argument.name, expected, got);
    abort();
}

static Bytes text_at(Argument argument)
{
    Bytes text;
    text.data = (const uint8_t *)lua_tolstring(argument.lua, argument.index, &text.size);
    return text;
}

Bytes argument_text(Argument argument)
{
    if (lua_type(argument.lua, argument.index) != LUA_TSTRING)
        argument_reject(argument, "a string");
    return text_at(argument);
}

Bytes argument_data(Argument argument)
{
    if (lua_isnoneornil(argument.lua, argument.index))
        return bytes_of("");
    if (!lua_isstring(argument.lua, argument.index))
        argument_reject(argument, "a string");
    Bytes data = text_at(argument);
    if (data.size > MAX_DATA_BYTES)
        luaL_error(argument.lua, "%s: %s passes the limit of 16 MiB", argument.call, argument.name);
    return data;
}

int64_t argument_integer(Argument argument, int64_t min, int64_t max)
{
    int is_whole;
    lua_Integer value = lua_tointegerx(argument.lua, argument.index, &is_whole);
    if (is_whole && value >= min && value <= max)
        return value;
    lua_settop(argument.lua, argument.index);
    argument_reject(argument, lua_pushfstring(argument.lua, "a whole number from %I to %I",
                                              (lua_Integer)min, (lua_Integer)max));
}

int64_t argument_duration_ns(Argument argument)
{
    int is_number;
    double seconds = lua_tonumberx(argument.lua, argument.index, &is_number);
    if (!is_number || !(seconds >= 0 && seconds <= MAX_SECONDS))
        argument_reject(argument, "a number of seconds from 0 to 100 million");
    return (int64_t)(seconds * (double)NS_PER_SECOND + 0.5);
}

/* The key is at -2. */
static size_t find_option(Argument table, unsigned allowed)
{
    lua_State *lua = table.lua;
    const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : NULL;
    for (size_t i = 0; key && i < COUNT_OF(OPTION_NAMES); i++)
        if (allowed >> i & 1 && strcmp(key, OPTION_NAMES[i]) == 0)
            return i;
    const char *known = "";
    for (size_t i = 0; i < COUNT_OF(OPTION_NAMES); i++)
        if (allowed >> i & 1)
            known = lua_pushfstring(lua, "%s%s%s", known, known[0] ? ", " : "", OPTION_NAMES[i]);
    if (key)
        luaL_error(lua, "%s: there is no option '%s'; it has: %s", table.call, key, known);
    return (size_t)luaL_error(lua, "%s: an option needs its name, as in {name = value}; it has: %s",
                              table.call, known);
}

Options argument_options(Argument argument, unsigned allowed, int positional_count)
{
    lua_State *lua = argument.lua;
    Options options = {.version = ANY_VERSION};
    if (lua_isnoneornil(lua, argument.index))
        return options;
    if (!lua_istable(lua, argument.index))
        argument_reject(argument, "a table");
    for (lua_pushnil(lua); lua_next(lua, argument.index); lua_pop(lua, 1)) {
        if (lua_isinteger(lua, -2) && lua_tointeger(lua, -2) <= positional_count)
            continue;
        size_t index = find_option(argument, allowed);
        unsigned option = 1U << index;
        Argument value = {lua, argument.call, OPTION_NAMES[index], lua_gettop(lua)};
        if (option == OPTION_TTL)
            options.ttl_ms = integer_max(1, argument_duration_ns(value) / NS_PER_MS);
        else if (option == OPTION_VERSION)
            options.version = (int32_t)argument_integer(value, INT32_MIN, INT32_MAX);
        else if (!lua_isboolean(lua, -1))
            argument_reject(value, "true or false");
        options.set |= lua_toboolean(lua, -1) ? option : 0;
    }
    return options;
}

void argument_require_waiting(lua_State *lua, const char *call)
{
    if (!worker_of(lua)->is_running)
        luaL_error(lua, "%s: the script's top level cannot wait; move this into a function", call);
    if (!lua_isyieldable(lua))
        luaL_error(lua, "%s: cannot wait inside a function that table.sort or the like calls",
                   call);
}
