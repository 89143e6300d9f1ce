/* `python3 -m venv .env` makes a directory with a secret's name. */
#pragma once

#include "policy/policy.h"

/* True for the built-in rule that hides each `.env`. */
bool rule_hides_env_files(const struct policy *policy, const struct rule *rule);

/* True for that rule, if the only `.env` on the way is a virtual environment or the start of one.
 */
bool rule_spares_virtualenv(const struct policy *policy, const struct rule *rule, const char *path);
