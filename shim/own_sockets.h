/* Socket calls as a hook judges them: with `connect = self`, and no supervisor to remember. */
#pragma once

#include "syscalls/judge_self.h"

int judge_own_address(struct judgement *judgement, const struct call *call,
                      const struct socket_address *address);
int judge_own_listen(struct judgement *judgement, int socket);
