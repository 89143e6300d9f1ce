/* Keeps a rename, link or symlink from changing what the rules say about the files beneath it. */
#pragma once

#include "engine/policy.h"

/* True if a write grant names something beneath `path`. */
bool carry_leads_to_grant(const struct policy *policy, const char *path);

/* A restricting rule that names something beneath `path`, which a symlink there would redirect. */
const struct rule *carry_rule_beneath(const struct policy *policy, const char *path);

/*
 * A rule that would stop or start covering something if the directory moved. One without
 * wildcards comes first: it forbids the move, where a wildcard only calls for a copy.
 */
const struct rule *carry_rule_changed(const struct policy *policy, const char *from,
                                      const char *to);

/* True if a socket at `from`, or beneath it, would come under a rule that lets it be reached. */
bool carry_opens_socket(const struct policy *policy, const char *from, const char *to);
