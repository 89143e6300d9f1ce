#include "syscalls/judge_git.h"

#include <errno.h>
#include <stdio.h>

#include "base/sys.h"
#include "git/caller.h"
#include "path/pin.h"
#include "policy/virtualenv.h"

const char reason_harmless_to_git[] = "harmless to git";

bool finding_yields_to_git(const struct policy *policy, const struct finding *finding)
{
    return finding->verdict.answer == ANSWER_DENY &&
           decide_path(policy, finding->action, finding->resolved).answer == ANSWER_DENY &&
           decide_path_beyond_git(policy, finding->action, finding->resolved).answer != ANSWER_DENY;
}

void finding_lift(const struct policy *policy, struct finding *finding, const char *reason)
{
    finding->verdict = decide_path_beyond_git(policy, finding->action, finding->resolved);
    if (finding->verdict.answer != ANSWER_ASK)
        finding->verdict = verdict_because(ANSWER_ALLOW, reason);
}

bool is_in_enclosing_tree(const struct policy *policy, const char *path)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->section == SECTION_ALLOW && strcmp(rule_wildcards(rule), "/**/.gitignore") == 0 &&
            strcmp(policy->sources[rule->source], "profile:git") == 0 && rule_remainder(rule, path))
            return true;
    }
    return false;
}

const char *git_arrival_objection(const struct policy *policy, const char *path, mode_t type)
{
    const char *name = last_component(path);
    bool redirects = S_ISLNK(type) && !is_symlink_trial(name) &&
                     (strstr(path, ".git/modules/") || strstr(path, ".git/worktrees"));
    bool brings_hooks = strcmp(name, "hooks") == 0 && git_directory_holds(path);
    if (!(redirects || brings_hooks) || !git_is_guarded(policy, path))
        return NULL;
    return redirects ? "this would lead git to another directory"
                     : "git would run hooks from there";
}

static bool has_judged_content(enum git_role role)
{
    return role == GIT_ROLE_CONFIG || role == GIT_ROLE_GIT_FILE || role == GIT_ROLE_COMMONDIR;
}

/* Judges the bytes now at `source` as the next content of `path`. Sets the reason of a refusal. */
static bool passes(struct judgement *judgement, struct finding *finding, struct git_write write,
                   const char *source, struct arena *arena)
{
    struct text objection = TEXT_OVER(judgement->objection);
    write.after = contents_of(arena, source, GIT_FILE_LIMIT);
    if (git_write_is_harmless(&write, &objection, arena))
        return true;
    finding->verdict = verdict_because(ANSWER_DENY, judgement->objection);
    return false;
}

static bool replacement_passes(struct judgement *judgement, struct finding *finding,
                               enum git_role role)
{
    struct arena arena = {0};
    struct git_write write = {judgement->policy,
                              role,
                              finding->resolved,
                              contents_of(&arena, finding->resolved, GIT_FILE_LIMIT),
                              {0}};
    bool passed = passes(judgement, finding, write, judgement->paths[0].path, &arena);
    arena_free(&arena);
    return passed;
}

static bool completion_passes(struct judgement *judgement, struct finding *finding)
{
    struct arena arena = {0};
    const char *config = git_path_beside(&arena, finding->resolved, "config");
    struct git_write write = {judgement->policy, GIT_ROLE_CONFIG, config, {0}, {0}};
    bool passed = config && !git_hook_is_beside(finding->resolved) &&
                  passes(judgement, finding, write, config, &arena);
    arena_free(&arena);
    return passed;
}

/* A shell would hand the file on to another program, and could not tell of a later refusal. */
static bool may_be_written_afresh(const struct judgement *judgement, int flags, enum git_role role)
{
    if (!open_writes(flags) || caller_is_shell(judgement->caller))
        return false;
    return !judgement->paths[0].status.st_mode ||
           (role != GIT_ROLE_CONFIG && flags & O_TRUNC && caller_is_git(judgement->caller));
}

static enum vetting vetting_for(struct judgement *judgement, const struct call *call,
                                struct finding *finding, enum git_role role)
{
    const struct rule *rule = finding->verdict.rule;
    bool is_pinned = rule && !*rule_wildcards(rule); /* of the workspace's own repository */
    enum call_kind kind = call->row->kind;
    if (kind == CALL_MKDIR && role == GIT_ROLE_COMPLETION)
        return completion_passes(judgement, finding) ? VETTING_COMPLETION : VETTING_NONE;
    if (kind == CALL_RENAME && has_judged_content(role) && (role == GIT_ROLE_CONFIG || !is_pinned))
        return !(call->flags & ~RENAME_NOREPLACE) && S_ISREG(judgement->paths[0].status.st_mode) &&
                       replacement_passes(judgement, finding, role)
                   ? VETTING_REPLACEMENT
                   : VETTING_NONE;
    if (is_pinned || (!has_judged_content(role) && rule))
        return VETTING_NONE;
    if (call_has(call, CALL_OPENS))
        return has_judged_content(role) && may_be_written_afresh(judgement, call->flags, role)
                   ? VETTING_NEW_CONTENT
                   : VETTING_NONE;
    bool keeps_content =
        !call_has(call, CALL_CHANGES_NAMES) && kind != CALL_TRUNCATE && has_judged_content(role);
    return kind == CALL_UNLINK || (kind == CALL_MKDIR && role != GIT_ROLE_HOOK) || keeps_content
               ? VETTING_NOT_NEEDED
               : VETTING_NONE;
}

/* The `secrets` profile names only those of the workspace. */
static bool looks_secret(const char *path)
{
    return strstr(path, "/.env") || strstr(path, "/.ssh/") || strstr(path, "/.aws/") ||
           ends_with(path, "/.netrc") || ends_with(path, "/.git-credentials");
}

/* Git looks through the whole work tree. Only a supervisor can tell what the repository holds. */
static void judge_read(struct judgement *judgement, struct finding *finding)
{
    if (finding->verdict.reason == reason_unlisted &&
        is_in_enclosing_tree(judgement->policy, finding->resolved) &&
        (S_ISDIR(judgement->paths[0].status.st_mode) ||
         (!judgement->enforced && !looks_secret(finding->resolved) &&
          caller_is_git(judgement->caller))))
        finding->verdict = verdict_because(ANSWER_ALLOW, "in the repository's work tree");
}

static bool may_become_virtualenv(const struct policy *policy, const struct finding *finding)
{
    return finding->verdict.rule && rule_hides_env_files(policy, finding->verdict.rule) &&
           ends_with(finding->resolved, "/.env") && !strstr(finding->resolved, "/.env/");
}

static bool is_husky_at_work(const struct judgement *judgement, const struct call *call)
{
    const struct resolved_path *resolved = &judgement->paths[0];
    bool rewrites = S_ISREG(resolved->status.st_mode) &&
                    (call_has(call, CALL_OPENS) || call->row->kind == CALL_CHMOD ||
                     call->row->kind == CALL_CHOWN || call_has(call, CALL_SETS_TIMES));
    bool replaces = is_regenerated_hook(resolved->path) &&
                    (call_has(call, CALL_OPENS) || call->row->kind == CALL_UNLINK);
    return is_generated_hook(resolved->path) && (rewrites || replaces) &&
           (caller_is_called(judgement->caller, "node") ||
            caller_is_called(judgement->caller, "bun"));
}

/* The private TMPDIR can lie in the workspace, where the rules would cover it. */
static void free_scratch_repository(const struct policy *policy, struct finding *finding)
{
    if (policy->private_tmp && path_within(finding->resolved, policy->private_tmp) &&
        is_of_git_directory(finding->resolved) && finding->verdict.rule &&
        finding_yields_to_git(policy, finding))
        finding_lift(policy, finding, "a scratch repository");
}

void judge_git_call(struct judgement *judgement, const struct call *call)
{
    const struct policy *policy = judgement->policy;
    struct finding *finding = &judgement->findings[judgement->count - 1];
    if (finding->verdict.answer == ANSWER_ALLOW || call->row->kind == CALL_EXEC)
        return;
    if (finding->action == ACTION_READ) {
        judge_read(judgement, finding);
        return;
    }
    for (size_t i = 0; i < judgement->count; i++)
        free_scratch_repository(policy, &judgement->findings[i]);
    if ((judgement->count > 1 && judgement->findings[0].verdict.answer == ANSWER_DENY) ||
        !finding_yields_to_git(policy, finding))
        return;
    if (call->row->kind == CALL_MKDIR && may_become_virtualenv(policy, finding)) {
        finding_lift(policy, finding, "a directory is no secret");
        return;
    }
    if (!judgement->enforced && is_husky_at_work(judgement, call)) {
        judgement->vetting = VETTING_SAME_CONTENT;
        finding_lift(policy, finding, reason_harmless_to_git);
        return;
    }
    enum git_role role = git_role_of(finding->resolved);
    const struct rule *rule = finding->verdict.rule;
    /* Not a file of that name among the settings of some other tool. */
    if (role == GIT_ROLE_NONE || !git_is_guarded(policy, finding->resolved) ||
        (rule && !ends_with(rule->pattern, last_component(finding->resolved))))
        return;
    judgement->vetting = vetting_for(judgement, call, finding, role);
    if (judgement->vetting != VETTING_NONE)
        finding_lift(policy, finding, reason_harmless_to_git);
}

bool is_of_git_directory(const char *path)
{
    return strstr(path, "/.git/") || ends_with(path, "/.git");
}

bool is_symlink_trial(const char *path)
{
    return path[0] == 't' && strcspn(path, "/") == strlen("tXXXXXX");
}

bool git_is_left_unfinished(const struct judgement *judgement)
{
    const struct finding *finding = judgement_objection(judgement);
    const struct policy *policy = judgement->policy;
    return finding && finding->action == ACTION_WRITE && finding->verdict.answer == ANSWER_DENY &&
           (path_within(finding->resolved, policy->workspace) ||
            is_in_enclosing_tree(policy, finding->resolved)) &&
           !is_of_git_directory(finding->resolved) && caller_is_git(judgement->caller);
}

bool git_commits_index(const struct judgement *judgement, const struct call *call)
{
    return call->row->kind == CALL_RENAME && judgement->count == 2 &&
           ends_with(judgement->paths[0].path, "/index.lock");
}

void git_refuse_index(struct judgement *judgement)
{
    judgement->findings[1].verdict =
        verdict_because(ANSWER_DENY, "git could not change a file, so it must not record that it "
                                     "did; `git status` shows what it changed before");
}

bool text_add_copy_notice(struct text *text, const struct judgement *judgement)
{
    if (!judgement->copy_rule || caller_is_called(judgement->caller, "mv"))
        return false;
    text_add(text, "agentguard: ");
    text_add_visible(text, judgement->paths[0].path);
    text_add(text, " has to be copied to ");
    text_add_visible(text, judgement->paths[1].path);
    text_add(text, ", as `mv` does: a rename gives EXDEV, since it changes what a rule covers (");
    text_add_rule_origin(text, judgement->policy, judgement->copy_rule);
    text_add(text, ": ");
    text_add_rule(text, judgement->copy_rule);
    text_add(text, ")\n");
    return true;
}
