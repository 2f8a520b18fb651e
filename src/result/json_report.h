/* The result document. Its keys are a contract: add to them, and never rename or remove one. */
#pragma once

#include <json-c/json.h>

#include "result/result.h"

enum { RESULT_FORMAT_VERSION = 1 };

/* Appends the document as one line, without a newline. Takes ownership of `settings`. */
void json_report_write(Buffer *out, const Result *result, json_object *settings);
