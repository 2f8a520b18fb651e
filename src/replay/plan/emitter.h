/*
 * Writes requests and repairs into the script, in the order given, and applies each to the model.
 * It also closes finished sessions when their slots are needed.
 */
#pragma once

#include "replay/plan/log_writes.h"
#include "replay/plan/model.h"
#include "replay/plan/script_writer.h"

/* Start with the first four fields set and the rest zeroed. */
typedef struct {
    Model *model;
    WriteTargets *targets;
    bool orders_sets; /* so that each node ends with the value that it had */
    ScriptWriter writer;

    Buffer substitute_paths;
    RecordedSession *first_finished, *last_finished; /* a queue of those with no request left */
    int64_t first_end_us, last_end_us; /* the soonest that those can have ended; 0 for none yet */
} Emitter;

/* The request must have been simulated on the model. */
void emitter_write_request(Emitter *emitter, const Recorded *request);

/* In place of writing a Close: holds it back, so that the session's ephemeral nodes stay. */
void emitter_defer_close(Emitter *emitter, const Recorded *close);

/* Writes the session's deferred Close, due at `time_us` or at its recorded time if that is later.
 */
void emitter_write_deferred_close(Emitter *emitter, RecordedSession *session, int64_t time_us);

/* The two kinds of repair. `cause` is the request that needs it; `opcode` is Create or Remove. */
void emitter_repair_node(Emitter *emitter, const Recorded *cause, Node *node, Opcode opcode);
void emitter_expire_session(Emitter *emitter, const Recorded *cause, RecordedSession *session);

/* Writes the Closes that are still deferred, at `end_us`, and frees the emitter and its writer. */
bool emitter_finish(Emitter *emitter, RecordedSession *sessions, int64_t end_us, Error *error);
