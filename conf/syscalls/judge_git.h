/* Git's ordinary work changes files that it also obeys. These are judged by their content. */
#pragma once

#include "syscalls/judge.h"

/* The reason of a verdict that rests on content. */
extern const char reason_harmless_to_git[];

/* After the rules have spoken: lifts a built-in refusal of a harmless change, or explains it. */
void judge_git_call(struct judgement *judgement, const struct call *call);

/* Why a symlink, or a directory made elsewhere, may not be put at `path`; or NULL. */
const char *git_arrival_objection(const struct policy *policy, const char *path, mode_t type);

/* True for a refusal that only built-in rules make. */
bool finding_yields_to_git(const struct policy *policy, const struct finding *finding);

/* True above the workspace, in the work tree of the repository that encloses it. */
bool is_in_enclosing_tree(const struct policy *policy, const char *path);

/* Allows the finding as far as the policy's other rules do. */
void finding_lift(const struct policy *policy, struct finding *finding, const char *reason);

/* True for a `.git`, and all that is beneath one. */
bool is_of_git_directory(const char *path);

/* True if the next component of `path` is like the link that `git init` makes to try links. */
bool is_symlink_trial(const char *path);

/*
 * Git passes over a file that it cannot change, and ends with success. A later commit then undoes
 * the change. So such a git is refused its new index, which makes it fail before it moves HEAD.
 */
bool git_is_left_unfinished(const struct judgement *judgement);
bool git_commits_index(const struct judgement *judgement, const struct call *call);
void git_refuse_index(struct judgement *judgement);

/* After EXDEV: a line that names the rule. False if there is nothing to say. */
bool text_add_copy_notice(struct text *text, const struct judgement *judgement);
