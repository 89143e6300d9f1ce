/* What the hooks do about git, since they see no file's content and cannot read a repository. */
#pragma once

#include "scratch.h"

/* After a file call is judged, with the `error` of judging, and before it is reported. */
void git_watch_call(struct scratch *scratch, const struct call *call, int error);
