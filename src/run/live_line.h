/* Keeps the live line up to date during a load. It shows only on a terminal. */
#pragma once

#include "console/live_view.h"
#include "console/progress.h"
#include "run/observer.h"

typedef struct {
    Observer observer;
    LiveView view;
    Progress progress;
} LiveLine;

LiveLine live_line_make(void);
