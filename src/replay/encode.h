/* A step of the script as packets in one server's dialect. */
#pragma once

#include "engine/source.h"
#include "replay/script.h"

/* Start zeroed but for the first two fields. */
typedef struct {
    Bytes prefix;
    bool has_server_ttl;
    Buffer path;
} Encoder;

/* How a step went out. */
typedef struct {
    Opcode sent; /* for dialect_translate_result; the recorded opcode if the result needs none */
    bool is_substituted;
    bool is_unchecked; /* the substitute's result says nothing of the recorded one */
} EncodedStep;

/* Adds the packets of any step but a Close to the session's channel, and sets `request->packets`.
 */
EncodedStep encode_step(Encoder *encoder, Session *session, const StepHeader *header, Bytes ops,
                        Request *request);
