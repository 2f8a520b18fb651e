#include "run/settings_json.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "result/json_build.h"

enum { MAX_EXACT_DIGITS = 15 };

/* Only where the typed form reads back as the very same text. */
static json_object *scalar_to_json(const ConfigNode *node)
{
    const char *text = (const char *)node->text.data;
    uint64_t number;
    if (node->secret)
        return json_object_new_string("(hidden)");
    if (bytes_equal(node->text, bytes_of("true")) || bytes_equal(node->text, bytes_of("false")))
        return json_object_new_boolean(text[0] == 't');
    if (node->text.size <= MAX_EXACT_DIGITS && strlen(text) == node->text.size &&
        (text[0] != '0' || node->text.size == 1) && text_to_unsigned(text, &number))
        return json_object_new_uint64(number);
    return json_new_text(node->text);
}

static bool is_recorded(const ConfigNode *node)
{
    return node->used && (node->parent->parent || !config_name_is(node, "output"));
}

static ConfigNode *next_recorded(ConfigNode *node)
{
    while (node && !is_recorded(node))
        node = node->next;
    return node;
}

static json_object *node_to_json(const ConfigNode *node);

/* Takes the run of equal names that starts at `*child`. Several become an array. */
static json_object *take_run(ConfigNode **child)
{
    const char *name = (*child)->name;
    json_object *run = json_new_array();
    for (; *child && strcmp((*child)->name, name) == 0; *child = next_recorded((*child)->next))
        json_object_array_add(run, memory_require(node_to_json(*child)));
    if (json_object_array_length(run) > 1)
        return run;
    json_object *only = json_object_get(json_object_array_get_idx(run, 0));
    json_object_put(run);
    return only;
}

static json_object *as_array(json_object *value)
{
    if (json_object_is_type(value, json_type_array))
        return value;
    json_object *array = json_new_array();
    json_object_array_add(array, value);
    return array;
}

static json_object *join(json_object *earlier, json_object *later)
{
    earlier = as_array(earlier);
    later = as_array(later);
    for (size_t i = 0; i < json_object_array_length(later); i++)
        json_object_array_add(earlier, json_object_get(json_object_array_get_idx(later, i)));
    json_object_put(later);
    return earlier;
}

/* Order gives a seed its meaning, so a name that returns after another one gets a suffix. */
static json_object *node_to_json(const ConfigNode *node)
{
    if (!node->first_child && node->parent)
        return scalar_to_json(node);
    json_object *object = json_new_object();
    size_t suffix = 1;
    for (ConfigNode *child = next_recorded(node->first_child); child;) {
        const ConfigNode *first = child;
        json_object *value = take_run(&child), *earlier;
        char *key = memory_format("%s", first->name);
        while (first->by_prefix && json_object_object_get_ex(object, key, NULL)) {
            free(key);
            key = memory_format("%s_%zu", first->name, ++suffix);
        }
        if (json_object_object_get_ex(object, key, &earlier))
            value = join(json_object_get(earlier), value);
        json_object_object_add(object, key, value);
        free(key);
    }
    return object;
}

json_object *settings_to_json(const Config *config)
{
    return node_to_json(config->root);
}
