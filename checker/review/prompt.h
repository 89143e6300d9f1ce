/* A question as a person sees it. */
#pragma once

#include <json.h>

void prompt_show(json_object *question, unsigned id);

/* The line that asks for the answer. */
void prompt_invite(void);
