/* The tables of a result's parts, and the functions that one part's rows borrow from another. */
#pragma once

#include "result/field.h"

/* document.c: all of a Result. The settings are not part of it. */
extern const FieldTable DOCUMENT_FIELDS;

/* client.c and requests.c: groups of a Result's members. */
extern const FieldTable CLIENT_FIELDS, PACING_FIELDS;
extern const FieldTable ACCOUNTING_FIELDS, TOTAL_FIELDS, ERROR_FIELDS;
FieldWriter write_unsent;

/* series.c: a Series, which the manual calls a result object. */
extern const FieldTable SERIES_FIELDS;
void write_series(json_object *object, const char *key, const Series *series, FieldRef ref);

/* The rest take a Result, and the row's `table` must be the one beside them. */

extern const FieldTable ENDPOINT_FIELDS;
FieldWriter write_endpoints;
FieldReader read_endpoints;
FieldMerger merge_endpoints;

extern const FieldTable REPLAY_FIELDS;
FieldWriter write_replay;
FieldReader read_replay;
FieldMerger merge_replay;

extern const FieldTable SEARCH_FIELDS;
FieldWriter write_search;
FieldReader read_search;

extern const FieldTable THRESHOLD_FIELDS, SHARD_FIELDS;
FieldWriter write_thresholds;
FieldReader read_thresholds;

/* verification.c: a Verification. */
extern const FieldTable VERIFICATION_FIELDS;
FieldMerger merge_verification;

/* scenario.c: a group of a Result's members. */
extern const FieldTable SCENARIO_FIELDS;

/* timeline.c: a Timeline. */
extern const FieldTable TIMELINE_FIELDS;
FieldMerger merge_timeline;

/* outages.c: the functions take an OutageLog, in a row with either table. */
extern const FieldTable OUTAGE_FIELDS, PAUSE_FIELDS;
FieldWriter write_outages;
FieldReader read_outages;
FieldMerger merge_outages; /* only collects them; result_merge joins those that overlap */

/* sessions.c: the first takes a Result, and the others an EndpointResult. */
FieldWriter write_session_counts;
extern const FieldTable SESSION_CHANGE_FIELDS;
FieldWriter write_open_sessions;
FieldReader read_open_sessions;
FieldMerger merge_open_sessions;

/* Of a member that is a borrowed json_object, which is taken as it is. */
FieldWriter write_plain_object;
FieldReader read_plain_object;
