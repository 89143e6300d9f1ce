/* What --explain and the HTML page say about each weakness. */
#pragma once

#include "demo/probe/technique.h"

struct lesson {
    const char *cause; /* as a heading over the leaks that it explains */
    const char *why_missed;
    const char *what_stops_it;
};

extern const struct lesson lessons[WEAKNESS_COUNT];
