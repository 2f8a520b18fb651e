#include "config/secret.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

static const char *const SECRET_KEYS[] = {"identity", "password"};

static bool continues_name(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("_-./", character));
}

/* The length of the secret's key at the front of `text`, or 0. */
static size_t secret_key_length(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(SECRET_KEYS); i++) {
        size_t length = strlen(SECRET_KEYS[i]);
        if (strncasecmp(text, SECRET_KEYS[i], length) == 0 && !continues_name(text[length]))
            return length;
    }
    return 0;
}

bool secret_is_key(const char *name)
{
    return secret_key_length(name) > 0;
}

/* After an open quote or a wrong indent, a value runs on into the lines below it. */
bool secret_is_in_value(const ConfigNode *node)
{
    if (node->secret)
        return true;
    const char *text = (const char *)node->text.data;
    for (size_t i = 0; i < node->text.size; i++) {
        size_t length = secret_key_length(text + i);
        if (length && i + length < node->text.size)
            return true;
    }
    return false;
}

bool secret_is_variable(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SECRET_KEYS); i++)
        if (strcasestr(name, SECRET_KEYS[i]))
            return true;
    return false;
}

ShownName secret_free_name(const ConfigNode *node)
{
    if (node->parent->secret || (node->follows_secret && !node->used))
        return (ShownName){"(hidden)"};
    /* Without a space after its colon, a key takes in its value. */
    size_t length = secret_key_length(node->name);
    if (length == 0)
        length = strcspn(node->name, ":=");
    ShownName shown;
    if (node->name[length] && length < 56)
        snprintf(shown.text, sizeof shown.text, "%.*s...", (int)length + 1, node->name);
    else
        snprintf(shown.text, sizeof shown.text, "%.*s", length < 60 ? (int)length : 60, node->name);
    return shown;
}
