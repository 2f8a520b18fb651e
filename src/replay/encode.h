/* A step of the script as packets in one server's dialect. */
#pragma once

#include "engine/source.h"
#include "replay/script.h"

/* Start zeroed but for the prefix. */
typedef struct {
    Bytes prefix;
    Buffer path;
} Encoder;

/* How a step went out. */
typedef struct {
    Opcode sent; /* for dialect_translate_result; the recorded opcode if the result needs none */
    bool is_substituted;
} Encoding;

/* Adds the packets of any step but a Close to the session's channel, and sets `flight->packets`. */
Encoding encode_step(Encoder *encoder, Session *session, const StepHeader *header, Bytes ops,
                     Flight *flight);

OpKind encode_kind(int32_t opcode);
