#include "verify/operation.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "protocol/layout.h"

#define REFUSED_DATA "refused"

enum { SEQUENCE_DIGITS = 10 };

ProbeText probe_node_name(ProbeNode node)
{
    static const char *const STEMS[] = {[NODE_ROOT] = "",
                                        [NODE_COUNTER] = "counter",
                                        [NODE_FIRST] = "first-",
                                        [NODE_SECOND] = "second-",
                                        [NODE_SEQUENTIAL] = "sequential-",
                                        [NODE_EPHEMERAL] = "ephemeral-"};
    const char *stem = STEMS[node.kind];
    ProbeText name;
    if (node.kind == NODE_FIRST || node.kind == NODE_SECOND)
        snprintf(name.text, sizeof name.text, "%s%zu", stem, node.probe);
    else if (node.kind == NODE_EPHEMERAL)
        snprintf(name.text, sizeof name.text, "%s%zu-%" PRId64, stem, node.probe, node.number);
    else if (node.kind == NODE_SEQUENTIAL && node.number >= 0)
        snprintf(name.text, sizeof name.text, "%s%0*" PRId64, stem, SEQUENCE_DIGITS, node.number);
    else
        snprintf(name.text, sizeof name.text, "%s", stem);
    return name;
}

static int64_t decode_digits(Bytes digits)
{
    if (digits.size == 0 || digits.size > SEQUENCE_DIGITS ||
        !text_consists_of(digits, "0123456789"))
        return VALUE_UNREADABLE;
    int64_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = 10 * number + (digits.data[i] - '0');
    return number;
}

int64_t probe_node_sequence(Bytes path)
{
    return path.size < SEQUENCE_DIGITS
               ? VALUE_UNREADABLE
               : decode_digits(bytes_after(path, path.size - SEQUENCE_DIGITS));
}

ProbeText probe_value_encode(int64_t value)
{
    ProbeText data = {REFUSED_DATA};
    if (value != VALUE_REFUSED)
        snprintf(data.text, sizeof data.text, "%" PRId64, value);
    return data;
}

int64_t probe_value_decode(Bytes data)
{
    return bytes_equal(data, bytes_of(REFUSED_DATA)) ? VALUE_REFUSED : decode_digits(data);
}

static void describe_write(Buffer *out, const ProbeOperation *write)
{
    bool is_pair = write->action == ACTION_SET_PAIR;
    if (is_pair)
        buffer_printf(out, "Multi: set %s and ",
                      probe_node_name((ProbeNode){NODE_SECOND, write->node.probe, 0}).text);
    buffer_printf(out, "%s%s to \"%s\"", is_pair ? "" : "Set ", probe_node_name(write->node).text,
                  probe_value_encode(write->value).text);
    if (write->expected_version != ANY_VERSION)
        buffer_printf(out, " if at version %" PRId32, write->expected_version);
}

void operation_describe_request(Buffer *out, const ProbeOperation *operation)
{
    static const char *const VERBS[] = {[ACTION_GET] = "Get ",
                                        [ACTION_GET_AND_WATCH] = "Get and watch ",
                                        [ACTION_SYNC] = "Sync",
                                        [ACTION_CREATE] = "Create ",
                                        [ACTION_REMOVE] = "Remove "};
    if (operation->action == ACTION_SET || operation->action == ACTION_SET_PAIR)
        describe_write(out, operation);
    else
        buffer_printf(out, "%s%s", VERBS[operation->action], probe_node_name(operation->node).text);
}

static void describe_read(Buffer *out, const ProbeOperation *get)
{
    if (get->value == VALUE_UNREADABLE)
        buffer_printf(out, "unknown data");
    else
        buffer_printf(out, "\"%s\"", probe_value_encode(get->value).text);
    buffer_printf(out, " at version %" PRId32, get->version);
}

void operation_describe_outcome(Buffer *out, const ProbeOperation *operation)
{
    ProbeAction action = operation->action;
    if (operation->code != ZOK)
        buffer_printf(out, "%s", error_code_text(operation->code).text);
    else if (action == ACTION_GET || action == ACTION_GET_AND_WATCH)
        describe_read(out, operation);
    else if (action == ACTION_SET)
        buffer_printf(out, "acknowledged as version %" PRId32, operation->version);
    else if (action == ACTION_CREATE && operation->node.kind == NODE_SEQUENTIAL)
        buffer_printf(out, "acknowledged as number %" PRId64, operation->value);
    else
        buffer_printf(out, "acknowledged");
}
