/*
 * Puts requests into the script in the order given, and keeps the model in step. It also makes
 * the repairs, each of which needs a cause that a log cannot show.
 */
#pragma once

#include "replay/model.h"
#include "replay/script_writer.h"

/* Start zeroed, with the model's and the writer's own fields set. */
typedef struct {
    Model model;
    ScriptWriter writer;
    Buffer helpers;
    RecordedSession *first_finished, *last_finished; /* whose slots could be freed */
    int64_t first_end_us, last_end_us; /* of the sessions known to be over; 0 for none yet */
} Stage;

/* What keeps a request from its recorded result. */
typedef struct {
    Node *node; /* NULL if nothing does, or nothing that has a name */
    NodeState needed;
} Obstacle;

/* Tries the request on the model, learning from it but changing nothing else. */
Obstacle stage_rehearse(Stage *stage, const Recorded *request);

/* False if nothing but the mismatch itself would justify a repair. */
bool stage_repair(Stage *stage, const Recorded *request, Obstacle obstacle);

void stage_request(Stage *stage, const Recorded *request);

/* Keeps a Close back until stage_repair finds one of its ephemerals in the way, or the end. */
void stage_defer_close(Stage *stage, const Recorded *close);

/* Writes the Closes that are still kept back, at `end_us`, and frees the stage. */
bool stage_finish(Stage *stage, RecordedSession *sessions, int64_t end_us, Error *error);
