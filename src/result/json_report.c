#include "result/json_report.h"

#include "result/fields/tables.h"

void json_report_write(Buffer *out, const Result *result, json_object *settings)
{
    json_object *document = json_new_object();
    fields_write(document, &DOCUMENT_FIELDS, field_ref_to_result(result));
    json_put(document, "settings", settings);
    const char *text = json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN |
                                                                    JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text)
        memory_require(NULL);
    else
        buffer_append(out, bytes_of(text));
    json_object_put(document);
}
