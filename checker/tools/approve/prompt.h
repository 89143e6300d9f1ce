/* A question as a person sees it. */
#pragma once

#include <yajl/yajl_tree.h>

void prompt_show(yajl_val question, unsigned id);

/* The line that asks for the answer. */
void prompt_invite(void);
