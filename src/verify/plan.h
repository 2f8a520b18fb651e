/* Which requests a probe sends next. Each function fills a round whose first three fields are set.
 */
#pragma once

#include "verify/history.h"

enum { PAIRS_PER_FINAL_ROUND = (SLOT_COUNT - SLOT_FIRST_FINAL_PAIR) / 2 };

void plan_round(History *history, Round *round);

/* For the pairs from the probe's `compared_pairs` on. */
void plan_final_round(const History *history, Round *round);
