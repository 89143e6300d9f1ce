#include "advice/widen.h"

#include <errno.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include "advice/daemon.h"
#include "advice/hint.h"
#include "advice/policy_text.h"
#include "advice/private_home.h"
#include "base/calendar.h"
#include "base/clock.h"
#include "base/sys.h"
#include "load/locations.h"
#include "load/project.h"
#include "reach/reach.h"
#include "record/record.h"
#include "redact/terms.h"
#include "util/format.h"
#include "util/own_files.h"
#include "util/replace.h"

enum { MESSAGE_SIZE = 16 * 1024, LOCK_TRIES = 1000, LOCK_PAUSE_US = 10000 };

struct editor {
    struct widening *widening;
    struct arena *arena;
    const char *real_file;
    const char *diagnostic; /* the first error of the last load */
    struct launch launch;
};

static const char *failure(const struct editor *editor, const char *what, int error)
{
    return arena_format(editor->arena, "cannot %s %s: %s", what, editor->widening->file,
                        strerrordesc_np(error));
}

static const char *user_name(struct arena *arena)
{
    struct passwd entry, *found = NULL;
    getpwuid_r(getuid(), &entry, arena_take(arena, MESSAGE_SIZE), MESSAGE_SIZE, &found);
    return found ? found->pw_name : arena_format(arena, "uid %u", getuid());
}

/* The built-in policy, and a system one that is not the user's to change, are included instead. */
static const char *choose_file(struct widening *widening, struct arena *arena)
{
    const char *named = widening->options.file, *standing = standing_policy_path(arena);
    if (widening->options.run_file)
        return widening->options.run_file;
    if (named) {
        const char *here = real_path(arena, ".");
        return join_path(arena, here ? here : "/", named);
    }
    if (standing && (strcmp(standing, SYSTEM_POLICY_PATH) != 0 || access(standing, W_OK) == 0))
        return standing;
    widening->created_over = standing ? standing : "default";
    return user_policy_path(arena);
}

/* The directory's, since each edit replaces the file. Returns a descriptor or a negative errno. */
static int lock_directory(const char *path)
{
    int fd = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    for (int tries = 1; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        int error = errno;
        if (error != EWOULDBLOCK || tries == LOCK_TRIES) {
            sys_close(fd);
            return error == EWOULDBLOCK ? -EBUSY : -error;
        }
        usleep(LOCK_PAUSE_US);
    }
    return fd;
}

static const char *read_policy(struct editor *editor, const char **text)
{
    struct widening *widening = editor->widening;
    struct stat status;
    int error = sys_stat(AT_FDCWD, editor->real_file, &status, 0);
    if (error == -ENOENT && widening->options.run_file)
        return NULL;
    if (error == -ENOENT && widening->created_over && widening->options.shared) {
        *text =
            "; Your own additions to the project's " SHARED_POLICY_NAME "\n[policy]\nversion = 1\n";
        return NULL;
    }
    if (error == -ENOENT && widening->created_over) {
        *text = arena_format(editor->arena, "[policy]\nversion = 1\ninclude = %s\n",
                             widening->created_over);
        return NULL;
    }
    widening->created_over = NULL;
    if (!error && !S_ISREG(status.st_mode))
        return arena_format(editor->arena, "%s is not a regular file", widening->file);
    char *bytes = arena_take(editor->arena, MAX_POLICY_BYTES + 2);
    long length = sys_read_file(editor->real_file, bytes, MAX_POLICY_BYTES + 2);
    if (length < 0 || length > MAX_POLICY_BYTES)
        return failure(editor, "read", length < 0 ? (int)-length : EFBIG);
    if (strlen(bytes) != (size_t)length)
        return arena_format(editor->arena, "%s has a NUL byte; save it as UTF-8 text",
                            widening->file);
    *text = bytes;
    return NULL;
}

static void keep_first_error(void *context, const struct diagnostic *diagnostic)
{
    struct editor *editor = context;
    if (diagnostic->severity != SEVERITY_ERROR || editor->diagnostic)
        return;
    struct text text = text_over(arena_take(editor->arena, MESSAGE_SIZE), MESSAGE_SIZE);
    text_add_diagnostic(&text, diagnostic);
    editor->diagnostic = text.data;
}

/* As a launch would load it, so that agentguard's own files are protected. */
static bool load(struct editor *editor, const char *text)
{
    struct load_options options = editor->widening->options;
    if (options.run_file) {
        options.run_text = text;
    } else {
        options.file = editor->widening->file;
        options.text = text;
    }
    options.diagnose = keep_first_error;
    options.context = editor;
    editor->launch = (struct launch){.id = editor->widening->run,
                                     .library = own_library_file(editor->arena, "libagentguard.so"),
                                     .log = ""};
    return launch_load(&editor->launch, options, own_program(editor->arena), editor->arena);
}

static struct verdict current_verdict(const struct editor *editor)
{
    return typed_request_decide(&editor->launch.policy, &editor->widening->request);
}

/* As it was typed, since the policy may have no private home until it has this line. */
static const char *name_to_copy(const struct editor *editor)
{
    const struct typed_request *request = &editor->widening->request;
    struct policy with_home = editor->launch.policy;
    with_home.real_home = real_home(editor->arena);
    with_home.private_home = with_home.private_home ? with_home.private_home : "/nonexistent";
    return name_in_home(&with_home, request, editor->arena);
}

static bool is_granted(const struct editor *editor)
{
    const struct policy *policy = &editor->launch.policy;
    const struct widening *widening = editor->widening;
    if (widening->profile)
        return policy_includes_profile(policy, widening->profile);
    if (widening->blank)
        return is_blanked(policy, widening->request.target);
    if (current_verdict(editor).kind != VERDICT_ALLOW)
        return false;
    if (widening->copy)
        return name_to_copy(editor) && copy_holding(policy, name_to_copy(editor));
    return widening->glob || !home_lacks(policy, &widening->request, editor->arena);
}

static struct remedy lines_to_add(const struct editor *editor)
{
    const struct policy *policy = &editor->launch.policy;
    const struct widening *widening = editor->widening;
    if (widening->profile)
        return remedy_including(widening->profile, editor->arena);
    if (widening->copy)
        return name_to_copy(editor) ? remedy_copying(policy, name_to_copy(editor), editor->arena)
                                    : (struct remedy){0};
    return widening->blank
               ? remedy_blanking(policy, widening->request.target, editor->arena)
               : remedy_for_pattern(policy, &widening->request, widening->glob, editor->arena);
}

/* NULL if what stands in the way is a rule against reading it. */
static const char *why_no_copy(const struct editor *editor)
{
    if (!name_to_copy(editor))
        return "copy takes a path in your home directory";
    if (!editor->launch.policy.private_home)
        return "this policy keeps the real home, where a copy would be the real file; `allow "
               "write` shares that";
    return current_verdict(editor).kind == VERDICT_ALLOW
               ? "the policy lets the command write the real one, so no copy would be made"
               : NULL;
}

static const char *why_no_remedy(const struct editor *editor)
{
    const char *no_copy = editor->widening->copy ? why_no_copy(editor) : NULL;
    if (no_copy)
        return no_copy;
    struct verdict verdict = current_verdict(editor);
    struct text reason = text_over(arena_take(editor->arena, MESSAGE_SIZE), MESSAGE_SIZE);
    text_add_reason(&reason, &editor->launch.policy, &verdict);
    return arena_format(
        editor->arena, "no added line can allow this (%s)%s", reason.data,
        verdict.reason == reason_unlisted ? "; look for a `!` exception that covers it" : "");
}

static bool reads_redacted_file(const struct editor *editor)
{
    const struct widening *widening = editor->widening;
    return !widening->profile && widening->request.action == ACTION_READ &&
           is_redacted(&editor->launch.policy, widening->request.target);
}

static const char *add_lines(struct editor *editor, const char **text)
{
    const struct widening *widening = editor->widening;
    bool was_redacted = reads_redacted_file(editor);
    char time_buffer[40];
    struct text time = TEXT_OVER(time_buffer);
    text_add_time_now(&time);
    const char *comment = arena_format(editor->arena, "%.10s, %.100s: %.*s", time.data,
                                       widening->user, LONGEST_REASON, widening->reason);
    for (size_t i = 0; i < widening->remedy.count; i++) {
        if (strpbrk(widening->remedy.lines[i].text, "\r\n"))
            return "a policy line cannot hold a line break";
        *text = policy_text_insert(*text, &widening->remedy.lines[i], comment, editor->arena);
    }
    if (strlen(*text) > MAX_POLICY_BYTES)
        return failure(editor, "add to", EFBIG);
    if (!load(editor, *text))
        return arena_format(editor->arena, "the policy would not load with that: %s",
                            editor->diagnostic);
    /* What was asked for is the settings. To ask again gives the credentials too. */
    return is_granted(editor) || (!was_redacted && reads_redacted_file(editor))
               ? NULL
               : why_no_remedy(editor);
}

/* A draft in a directory that a guarded command can write could be changed before the rename. */
static int store(const struct editor *editor, const char *text)
{
    struct arena *arena = editor->arena;
    const char *beside = join_path(arena, directory_of(arena, editor->real_file), ".agentguard-");
    if (decide_path(&editor->launch.policy, ACTION_WRITE, beside).kind != VERDICT_ALLOW)
        return replace_file(editor->real_file, text, NULL, arena);
    const char *state = make_state_directory(arena);
    int error = state ? replace_file(editor->real_file, text, state, arena) : -EXDEV;
    if (error == -EXDEV && !editor->widening->command_is_running)
        return replace_file(editor->real_file, text, NULL, arena);
    return error;
}

void widening_add_fields(struct text *event, const struct widening *widening, size_t line)
{
    record_add_string(event, "policy", widening->file);
    record_add_string(event, "section", widening->remedy.lines[line].section);
    record_add_string(event, "line", widening->remedy.lines[line].text);
    record_add_string(event, "reason", widening->reason);
    record_add_string(event, "user", widening->user);
    record_add_number(event, "uid", getuid());
}

static int log_lines(const struct editor *editor, int log)
{
    struct text events = text_over(arena_take(editor->arena, RECORD_SIZE), RECORD_SIZE);
    for (size_t i = 0; i < editor->widening->remedy.count; i++) {
        record_begin_event(&events, editor->widening->run, getpid(), POLICY_CHANGE_EVENT);
        widening_add_fields(&events, editor->widening, i);
        record_end(&events);
    }
    return sys_write_all(log, events.data, events.length);
}

/* The log is opened first, so that a change that could not be recorded is not made. */
static const char *store_and_log(struct editor *editor, const char *text)
{
    struct arena *arena = editor->arena;
    struct widening *widening = editor->widening;
    if (!widening->created_over && !widening->options.run_file &&
        access(editor->real_file, W_OK) < 0)
        return failure(editor, "write", errno);
    if (!widening->log && !make_state_directory(arena))
        return "the change could not be logged, so it was not made";
    const char *path = widening->log ? widening->log
                                     : join_path(arena, state_directory(arena), POLICY_CHANGES_LOG);
    int log = sys_open(AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (log < 0)
        return arena_format(arena, "cannot open the log %s: %s", path, strerrordesc_np(-log));
    int error = store(editor, text);
    widening->changed = !error;
    int log_error = error ? 0 : log_lines(editor, log);
    sys_close(log);
    if (log_error)
        return arena_format(arena, "%s was changed, but the log %s could not be written: %s",
                            widening->file, path, strerrordesc_np(-log_error));
    if (error == -EXDEV)
        return arena_format(arena,
                            "the command could tamper with an edit of %s; use `agentguard allow` "
                            "when it has ended",
                            widening->file);
    return error ? failure(editor, "write", -error) : NULL;
}

/* A hint names a real path, but the run may have put a link there by the time that it is used. */
static const char *warning_of_link(const struct editor *editor)
{
    const struct typed_request *request = &editor->widening->request;
    if (!request->named || request->by_program)
        return NULL;
    struct reach reach = reach_of(&editor->launch.policy, editor->arena);
    return reach_symlink(&reach, request->named, request->target)
               ? arena_format(editor->arena,
                              "%s leads to %s, by a symlink that a guarded command could have made",
                              request->named, request->target)
               : NULL;
}

static const char *edit(struct editor *editor)
{
    struct widening *widening = editor->widening;
    const char *text = "", *problem = read_policy(editor, &text);
    if (problem)
        return problem;
    if (!load(editor, text))
        return editor->diagnostic;
    if (is_granted(editor))
        return NULL;
    widening->remedy = lines_to_add(editor);
    struct hinter hinter = {.policy = &editor->launch.policy, .arena = editor->arena};
    bool to_daemon = !widening->profile && would_end_confinement(&hinter, &widening->request);
    problem = widening->remedy.count ? add_lines(editor, &text) : why_no_remedy(editor);
    if (problem)
        return problem;
    widening->ends_confinement = to_daemon;
    widening->warning = to_daemon ? ENDS_CONFINEMENT : warning_of_link(editor);
    if (widening->warning && !widening->confirmed)
        return arena_format(editor->arena,
                            "%s; only `agentguard allow` adds such a line, once it is confirmed",
                            widening->warning);
    return store_and_log(editor, text);
}

const char *widen(struct widening *widening, struct arena *arena)
{
    struct editor editor = {.widening = widening, .arena = arena};
    widening->user = user_name(arena);
    if (!widening->options.run_file &&
        !project_apply_for_editing(&widening->options, &widening->created_over, arena))
        return "no policy was changed";
    if (!(widening->file = choose_file(widening, arena)))
        return "there is no home directory to keep a policy in; name one with --policy";
    if (!(editor.real_file = real_path(arena, widening->file)))
        return failure(&editor, "resolve", ELOOP);
    const char *directory = directory_of(arena, editor.real_file);
    int error = widening->created_over ? make_directories(directory) : 0;
    int lock = error ? error : lock_directory(directory);
    if (lock < 0)
        return failure(&editor, "edit", -lock);
    const char *problem = edit(&editor);
    sys_close(lock);
    return problem;
}

const char *widening_summary(const struct widening *widening, struct arena *arena)
{
    if (!widening->changed)
        return "the policy allows that already; nothing was changed";
    const char *lines = remedy_text(&widening->remedy, arena);
    if (widening->options.run_file)
        return arena_format(arena, "allowed until the run ends: %s", lines);
    if (!widening->created_over || widening->options.shared)
        return arena_format(arena, "added to %s: %s", widening->file, lines);
    return arena_format(arena, "created your policy %s, which includes %s, and added: %s",
                        widening->file, widening->created_over, lines);
}
