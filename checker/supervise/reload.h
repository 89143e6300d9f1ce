/* Taking in, while a run goes on, the rules that `allow` has added to its policy. */
#pragma once

#include "notify/supervisor.h"

struct reloader *reloader_new(struct supervisor *supervisor, struct arena *arena);

/* Returns the answer for `allow`, which is "" if the file is not this run's. */
const char *reload_policy(struct reloader *reloader, const char *file);
