#include "review/hearing.h"

#include <poll.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "advice/remedy.h"
#include "cli/output.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "record/clock.h"
#include "record/record.h"

enum { MOMENT_MS = 100, MOST_PARENTS = 32 };

const char *const choice_names[] = {"no", "once", "run", "always"};

enum choice choice_parse(const char *word)
{
    for (enum choice choice = 0; choice < CHOICE_PENDING; choice++)
        if (strcasecmp(word, choice_names[choice]) == 0 ||
            strcasecmp(word, (char[]){choice_names[choice][0], '\0'}) == 0)
            return choice;
    return strcasecmp(word, "yes") == 0 || strcasecmp(word, "y") == 0 ? CHOICE_ONCE
                                                                      : CHOICE_PENDING;
}

enum choice hearing_state(const struct hearing *hearing)
{
    const struct question *question = hearing->question;
    if (*hearing->closing || (question->abandoned && question->abandoned(question->context)))
        return CHOICE_WITHDRAWN;
    return milliseconds_now() >= hearing->deadline ? CHOICE_TIMEOUT : CHOICE_PENDING;
}

bool wait_briefly(int fd, short events)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, MOMENT_MS) > 0;
}

/* Nothing is masked, as it is in the log: a mask could hide the part that matters. */
static void print_arguments(FILE *stream, char *const *argv)
{
    fputs(",\"argv\":[", stream);
    for (size_t i = 0; argv[i]; i++) {
        fputs(i ? "," : "", stream);
        print_json(stream, argv[i]);
    }
    fputc(']', stream);
}

/* Nearest first, up to the command. Above that are only the checker and its keeper. */
static void print_parents(FILE *stream, pid_t pid)
{
    char program[PATH_MAX];
    pid_t checker = getpid();
    fputs(",\"parents\":[", stream);
    for (size_t count = 0; count < MOST_PARENTS; count++) {
        pid = process_parent(pid);
        if (pid <= 1 || pid == checker || process_parent(pid) == checker)
            break;
        fprintf(stream, "%s{\"pid\":%d", count ? "," : "", pid);
        print_json_field(stream, "program", process_program(pid, program));
        fputc('}', stream);
    }
    fputc(']', stream);
}

static void print_request(FILE *stream, const struct question *question, const struct plan *plan,
                          struct arena *arena)
{
    const struct finding *finding = question->finding;
    struct text text = text_over(arena_take(arena, RECORD_SIZE), RECORD_SIZE);
    char directory[PATH_MAX];
    record_begin_event(&text, plan->launch.id, question->pid, "question");
    record_add_string(&text, "workspace", plan->launch.policy.workspace);
    if (sys_readlink(AT_FDCWD, proc_path(question->pid, "cwd").text, directory, PATH_MAX) > 0)
        record_add_string(&text, "cwd", directory);
    record_add_string(&text, "program", question->program);
    record_add_string(&text, "call", question->call);
    record_add_string(&text, "action", action_names[finding->action]);
    record_add_string(&text, "requested", finding->requested);
    record_add_string(&text, "resolved", finding->resolved);
    record_add_string(&text, "host", finding->host);
    record_add_string(&text, "interpreter", finding->interpreter);
    fputs(text.data, stream);
    if (finding->argv)
        print_arguments(stream, finding->argv);
}

static void print_grounds(FILE *stream, const struct finding *finding, const struct policy *policy,
                          struct arena *arena)
{
    struct text text = text_over(arena_take(arena, GROUNDS_SIZE), GROUNDS_SIZE);
    text_add_verdict_origin(&text, policy, &finding->verdict);
    print_json_field(stream, "rule", text.data);
    text_cut(&text, 0);
    if (finding->verdict.rule)
        text_add_rule(&text, finding->verdict.rule);
    print_json_field(stream, "rule_text", finding->verdict.rule ? text.data : NULL);
    struct request request = request_of(finding, arena);
    struct remedy remedy = remedy_for(policy, &request, arena);
    fputs(",\"remedy\":", stream);
    print_remedy_json(stream, &remedy);
}

bool hearing_describe(struct hearing *hearing, const struct plan *plan, struct arena *arena)
{
    FILE *stream = open_memstream(&hearing->json, &hearing->json_length);
    if (!stream)
        return false;
    print_request(stream, hearing->question, plan, arena);
    print_parents(stream, hearing->question->pid);
    print_grounds(stream, hearing->question->finding, &plan->launch.policy, arena);
    int64_t left = hearing->deadline - milliseconds_now();
    fprintf(stream, ",\"timeout\":%d}\n", (int)((left + 999) / 1000));
    bool whole = !ferror(stream);
    return fclose(stream) == 0 && whole;
}
