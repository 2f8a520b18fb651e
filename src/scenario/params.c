#include "scenario/params.h"

#include <ctype.h>
#include <stdio.h>

#include "base/quantity.h"
#include "base/text.h"
#include "result/json_build.h"
#include "scenario/arguments.h"

static bool push_boolean(lua_State *lua, Bytes text)
{
    bool is_true = text_is_word(text, "true"), is_boolean = is_true || text_is_word(text, "false");
    if (is_boolean)
        lua_pushboolean(lua, is_true);
    return is_boolean;
}

static bool push_number(lua_State *lua, Bytes text)
{
    return text_consists_of(text, "0123456789.-+e") &&
           lua_stringtonumber(lua, (const char *)text.data);
}

/* Such as "007" or "1e5", which may well be meant as text. */
static bool is_odd_number(const char *text)
{
    return (text[0] == '0' && isdigit((unsigned char)text[1])) || strpbrk(text, "e+") ||
           strlen(text) > 18;
}

static void push_value(lua_State *lua, Bytes text)
{
    if (!push_boolean(lua, text) &&
        (is_odd_number((const char *)text.data) || !push_number(lua, text)))
        lua_pushlstring(lua, (const char *)text.data, text.size);
}

void params_push_table(lua_State *lua, const ScenarioSettings *settings)
{
    lua_newtable(lua);
    CONFIG_EACH_CHILD (param, settings->params) {
        push_value(lua, param->text);
        lua_setfield(lua, -2, param->name);
    }
}

/* Of the value on top of the stack. */
static json_object *json_of(lua_State *lua)
{
    if (lua_isboolean(lua, -1))
        return json_object_new_boolean(lua_toboolean(lua, -1));
    if (lua_isinteger(lua, -1))
        return json_object_new_int64(lua_tointeger(lua, -1));
    bool is_number = lua_type(lua, -1) == LUA_TNUMBER;
    double number = lua_tonumber(lua, -1);
    const char *text = luaL_tolstring(lua, -1, NULL);
    json_object *json = is_number && number - number == 0 ? json_object_new_double_s(number, text)
                                                          : json_new_text(bytes_of(text));
    lua_pop(lua, 1);
    return json;
}

static void put_value(json_object *object, const char *name, lua_State *lua,
                      const ConfigNode *given)
{
    Buffer key = {0};
    text_append_valid(&key, bytes_of(name));
    json_put(object, buffer_text(&key),
             given && given->secret ? json_object_new_string("(hidden)") : json_of(lua));
    buffer_free(&key);
}

static bool is_declared(json_object *declared, const ConfigNode *param)
{
    json_object_iter entry;
    json_object_object_foreachC(declared, entry)
    {
        if (config_name_is(param, entry.key))
            return true;
    }
    return false;
}

void params_put_given(json_object *object, lua_State *lua, const ScenarioSettings *settings)
{
    CONFIG_EACH_CHILD (param, settings->params) {
        if (is_declared(object, param))
            continue;
        push_value(lua, param->text);
        put_value(object, param->name, lua, param);
        lua_pop(lua, 1);
    }
}

/* Scripts count time in seconds, unless the name says otherwise. A lone m could be either. */
static bool push_quantity(lua_State *lua, const char *name, Bytes text)
{
    const char *typed = (const char *)text.data, *ending = strrchr(name, '_');
    bool is_in_ms = ending && strcmp(ending, "_ms") == 0;
    double value;
    if (!quantity_parse(typed, QUANTITY_BYTES, &value) &&
        (strcmp(typed + strspn(typed, "0123456789. "), "m") == 0 ||
         !quantity_parse(typed, is_in_ms ? QUANTITY_MILLISECONDS : QUANTITY_SECONDS, &value)))
        return push_number(lua, text);
    char bare[32];
    snprintf(bare, sizeof bare, "%.15g", value);
    return lua_stringtonumber(lua, bare);
}

static const ConfigNode *find_given(const ScenarioSettings *settings, const char *name)
{
    CONFIG_EACH_CHILD (param, settings->params)
        if (config_name_is(param, name))
            return param;
    return NULL;
}

int params_get(lua_State *lua)
{
    const Scenario *scenario = scenario_of(worker_of(lua));
    const char *name =
        (const char *)argument_text((Argument){lua, "bench.param", "the name", 1}).data;
    int type = lua_type(lua, 2);
    if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN)
        argument_reject((Argument){lua, "bench.param", "the default", 2},
                        "a string, a number or a boolean");
    if (worker_of(lua)->is_running)
        return luaL_error(lua, "bench.param: call it at the script's top level");
    lua_settop(lua, 2);
    const ConfigNode *given = find_given(scenario->settings, name);
    if (given && type == LUA_TSTRING)
        lua_pushlstring(lua, (const char *)given->text.data, given->text.size);
    else if (given && !(type == LUA_TNUMBER ? push_quantity(lua, name, given->text)
                                            : push_boolean(lua, given->text)))
        return luaL_error(lua, "the parameter '%s' must be %s", name,
                          type == LUA_TNUMBER ? "a number, such as 2, 5k, 4KiB, 20ms or 1min"
                                              : "true or false");
    if (scenario->declared && json_object_object_length(scenario->declared) < MAX_PARAMS)
        put_value(scenario->declared, name, lua, given);
    return 1;
}

bool params_check_names(const Scenario *scenario, Error *error)
{
    Bytes text = scenario->settings->text;
    if (memmem(text.data, text.size, "params", strlen("params"))) /* it may take any */
        return true;
    CONFIG_EACH_CHILD (param, scenario->settings->params) {
        if (is_declared(scenario->declared, param))
            continue;
        Buffer known = {0};
        json_object_iter entry;
        json_object_object_foreachC(scenario->declared, entry)
        {
            buffer_printf(&known, "%s%s", known.size ? ", " : "", entry.key);
        }
        error_set(error, "%s: the script has no such parameter; it has %s", config_location(param),
                  known.size ? buffer_text(&known) : "none");
        buffer_free(&known);
        return false;
    }
    return true;
}
