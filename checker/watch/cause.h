/* Why no hook saw a call. This only labels records; it never decides a verdict. */
#pragma once

#include "watch/notice.h"

/* NULL if a hook did see it. */
const char *cause_of(const struct notice *notice, const struct finding *finding);

/* A hook has judged this path, and left the call to libc. */
void cause_expect_hooked(const char *real_path);

/* The thread is about to become another program. */
void cause_forget(pid_t thread);
