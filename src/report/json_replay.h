/* The document's `replay`, to and from JSON. */
#pragma once

#include "report/json_field.h"
#include "stats/replay_result.h"

json_object *json_new_replay(const ReplayResult *replay);

/* NULL for an absent field. Its strings are the document's. Destroy it even after a fault. */
ReplayResult *json_replay(JsonField field);
