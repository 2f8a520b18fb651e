/*
 * A config as one ordered tree of named elements, whatever syntax it was written in.
 *
 * The Config owns every node and string. It keeps the first fault that anyone reports, and
 * look-ups go on with defaults after it, so a reader checks `failed` once, at its end.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    CONFIG_MAX_DEPTH = 256,
    CONFIG_MAX_NODES = 1000000,
    CONFIG_MAX_VALUE_BYTES = 16 << 20,
    CONFIG_MAX_TOTAL_BYTES = 64 << 20, /* one file, and all keys and values once expanded */
};

typedef struct Config Config;

typedef struct ConfigAttribute {
    const char *name, *value;
    struct ConfigAttribute *next;
} ConfigAttribute;

/* A key that some reader asked a node for, and so a spelling to suggest there. */
typedef struct KnownKey {
    const char *name;
    struct KnownKey *next;
} KnownKey;

typedef struct ConfigNode {
    Config *config;
    const char *name;
    Bytes text;         /* followed by a NUL */
    const char *origin; /* a file, or the flag that set it */
    uint32_t line;      /* 0 for a flag */
    uint32_t depth;
    struct ConfigNode *parent, *first_child, *last_child, *next;
    ConfigAttribute *attributes;
    KnownKey *known_keys;
    bool used;           /* some reader took it */
    bool must_be_read;   /* leaving it unread is a fault, and not a warning */
    bool by_prefix;      /* and would take it with any suffix on its name */
    bool referenced;     /* another value names it in ${...} */
    bool expanded;       /* ${...} in `text` is already replaced */
    bool secret;         /* the text, and all below it, must reach no message or report */
    bool follows_secret; /* on its line, so it may be the rest of one that holds a comma */
} ConfigNode;

typedef struct ConfigWarning {
    const char *text;
    struct ConfigWarning *next;
} ConfigWarning;

typedef struct ConfigFile {
    const char *path;
    struct ConfigFile *next;
} ConfigFile;

struct Config {
    Arena arena;
    ConfigNode *root;
    ConfigFile *files; /* see config_add_file */
    size_t node_count, text_bytes, search_steps;
    bool failed;
    Error error;
    ConfigWarning *warnings, *last_warning;
    size_t warning_count; /* only the first few are kept */
};

#define CONFIG_EACH_CHILD(child, node)                                                             \
    for (ConfigNode *child = (node) ? (node)->first_child : NULL; child; child = child->next)

/* An empty tree. `origin` names it in messages. */
Config *config_create(const char *origin);

/* Of a config that no reader has seen yet, and that must outlive the copy. */
Config *config_duplicate(const Config *source);
void config_destroy(Config *config);

/* Notes a file that the config was read from, or that a reader loads. `path` must outlive it. */
void config_add_file(Config *config, const char *path);

/* Whether `path` is one of those files, under any name. */
bool config_has_file(const Config *config, const char *path);

/*
 * Records "file:line: key.path: message" unless a fault is known. Returns false. If the node's
 * value may hold a secret, a message with arguments is replaced by one that quotes nothing.
 */
bool config_reject(const ConfigNode *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void config_warn(const ConfigNode *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* What to append to a message about `text` if a space in it is not what it seems; else "". */
const char *config_advise_on_spaces(Bytes text);

/* The node without its value: the place for a message that is sure to quote no secret. */
static inline ConfigNode config_key_alone(const ConfigNode *node)
{
    ConfigNode key = *node;
    key.text = bytes_of("");
    key.secret = false;
    return key;
}

/* "file:line: key.path", owned by the config. */
const char *config_location(const ConfigNode *node);

/* Keys compare without regard to letter case, and with '-' equal to '_'. */
bool config_name_is(const ConfigNode *node, const char *name);
bool config_name_starts_with(const ConfigNode *node, const char *prefix);

/* Building. Passing a limit fails the config but still returns a node, so callers must stop. */

/* A node that counts as below `parent` in messages and limits, but is not among its children. */
ConfigNode *config_new_node(ConfigNode *parent, Bytes name, const char *origin, uint32_t line);
void config_append(ConfigNode *parent, ConfigNode *child);
void config_set_text(ConfigNode *node, Bytes text);
void config_set_attribute(ConfigNode *node, const char *name, const char *value);

/* Appends copies of the source's children, and takes its attributes and text. */
void config_copy_content(ConfigNode *node, const ConfigNode *source);
ConfigNode *config_append_copy(ConfigNode *parent, const ConfigNode *source, const char *name);

/* Unlinks the children for which `matches` is true. */
void config_remove_children(ConfigNode *parent, bool (*matches)(const ConfigNode *child));

/* Makes the node hold only this value of a flag. `origin` must last as long as the config. */
void config_replace_value(ConfigNode *node, const char *value, const char *origin);

/* Sets the dotted key to the value of a command-line flag, in place of what the file had. */
void config_override(Config *config, const char *dotted_key, const char *value, const char *flag);

/* The value, or NULL. */
const char *config_attribute(const ConfigNode *node, const char *name);

/* The first child of that name, or NULL. Unlike config_child, it does not count as reading. */
ConfigNode *config_find(const ConfigNode *parent, const char *name);

/* Charges one step to a search among siblings. False once a config has asked for too many. */
bool config_search_step(const ConfigNode *node);
