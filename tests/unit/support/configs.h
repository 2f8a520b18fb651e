/* Configs from text. They are loaded as a user's would be, and last until the test ends. */
#pragma once

#include "config/lookup.h"
#include "support/unit.h"

Config *load_file(const char *path, const char *content);

/* As the files main.yaml and main.xml. The XML gets a root element around it. */
Config *load_yaml(const char *content);
Config *load_xml(const char *content);

/* The tree on one line, as in "a=1 b{c[key=value]=2 d}", or the fault if it has failed. */
const char *outline(const Config *config);

#define assert_tree(config, expected) assert_string_equal(outline(config), expected)
#define assert_rejected(config, part) assert_contains((config)->error.text, part)
