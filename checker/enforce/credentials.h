/* Keeps a call made on a target's behalf from having more rights than the target. */
#pragma once

#include "watch/notice.h"

/* True if this process has any capability, so that its children could change their identity. */
bool credentials_are_privileged(void);
bool credentials_can_trace(void);

/* Both keep only what an ordinary root shell needs for files. The checker can also trace. */
int credentials_drop_for_checker(void);
int credentials_drop_for_command(void);

/* For the set*id calls. From the first of them on, each target's identity is looked up. */
notice_handler credentials_will_change;

/* The calling thread takes on the target's users, groups and capabilities, and puts them off. */
int credentials_assume(const struct notice *notice);
void credentials_restore(void);

/* For SCM_CREDENTIALS, where the kernel would also accept the checker's saved ids. */
bool credentials_may_claim(const struct notice *notice, uid_t user, gid_t group);

/*
 * Gives the thread a umask and a current directory of its own. Where a container refuses that,
 * threads take turns.
 */
void umask_assume(const struct notice *notice);
void umask_restore(void);
