#include "commands/workloads.h"

#include "config/builtins.h"
#include "console/log.h"

Outcome show_workloads(const char *name, Error *error)
{
    const Builtin *chosen = name ? builtin_find(name, error) : NULL;
    if (name && !chosen)
        return OUTCOME_BAD_INPUT;
    Buffer text = {0};
    if (chosen)
        buffer_append(&text, bytes_of(chosen->text));
    for (size_t i = 0; !chosen && i < BUILTIN_COUNT; i++)
        buffer_printf(&text, "%-20s%-8s%s\n", BUILTINS[i].name,
                      BUILTINS[i].is_script ? "script" : "config", BUILTINS[i].summary);
    bool ok = log_data(buffer_bytes(&text), error);
    buffer_free(&text);
    return ok ? OUTCOME_OK : OUTCOME_FAILED;
}
