/* A question as a person sees it. */
#pragma once

#include <yajl/yajl_tree.h>

void prompt_show(yajl_val question, unsigned id);

/* The directory that can be approved as a whole, or "". */
const char *prompt_directory(yajl_val question);

/* The line that asks for the answer. */
void prompt_invite(const char *directory);
