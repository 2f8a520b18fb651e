/* The settings that a result records. */
#pragma once

#include <json-c/json.h>

#include "config/tree.h"

/*
 * All keys that were read, with flags applied, without `output` and with secrets masked. JSON is
 * YAML, so the object serves as a config again. The caller owns it.
 */
json_object *settings_to_json(const Config *config);
