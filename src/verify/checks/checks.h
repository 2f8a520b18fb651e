/*
 * One function for each guarantee. Each takes a round whose requests all have their outcomes,
 * counts what that round lets it check, and brings its own part of the history up to date.
 */
#pragma once

#include "verify/history.h"

typedef void RoundCheck(History *history, const Round *round);

RoundCheck check_durability;
RoundCheck check_atomicity;
RoundCheck check_compare_and_set;
RoundCheck check_read_after_sync;
RoundCheck check_session_order;
RoundCheck check_watches;
RoundCheck check_ephemerals;

/* For a round of the final comparison, all of whose requests are decided. */
RoundCheck check_members_agree;
