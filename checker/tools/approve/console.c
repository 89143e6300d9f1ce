#include "tools/approve/console.h"

#include <bsd/string.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "approval/channel.h"
#include "base/clock.h"
#include "base/sys.h"
#include "tools/approve/prompt.h"
#include "util/output.h"

enum {
    /* How long an answer that outlives the input waits for a run to start. */
    LAST_CALL_MS = 2000,
    SILENT_SUPERVISOR_SECONDS = 15,
    /* Time to notice that the question on the screen has changed. */
    REACTION_MS = 1000,
};

struct console {
    bool json, terminal;
    unsigned id;
    int64_t deaf_until;
    char answer[ANSWER_SIZE];
    size_t length;
    char directory[PATH_MAX]; /* what "dir" would cover */
    int64_t last_call;
    bool has_answer, input_ended;
};

/* A byte at a time, so that poll always knows whether there is more. */
static void read_input(struct console *console)
{
    char byte;
    ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    console->input_ended = count <= 0;
    if (count <= 0 || byte == '\n')
        console->has_answer = count > 0 || (console->length > 0 && !console->terminal);
    else if (byte != '\r' && console->length < ANSWER_SIZE - 1)
        console->answer[console->length++] = byte;
    console->answer[console->length] = '\0';
}

static void discard_answer(struct console *console)
{
    console->has_answer = false;
    console->length = 0;
}

/* Waits for input or for `fd`, and is true if `fd` is ready. */
static bool attend(struct console *console, int fd)
{
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                               {.fd = console->has_answer ? -1 : STDIN_FILENO, .events = POLLIN}};
    fflush(stdout);
    if (poll(watched, COUNT(watched), console->has_answer ? LAST_CALL_MS / 4 : -1) > 0 &&
        !watched[0].revents)
        read_input(console);
    return watched[0].revents != 0;
}

static bool out_of_answers(const struct console *console)
{
    return (console->input_ended && !console->has_answer) || ferror(stdout);
}

/* "ANSWER", or "ID ANSWER", which cannot land on a later question. */
static enum choice take_answer(struct console *console)
{
    const char *words = console->answer + strspn(console->answer, " \t");
    int64_t id = take_number(&words);
    char directory[PATH_MAX];
    strlcpy(directory, console->directory, sizeof directory);
    enum choice choice = choice_parse(words + strspn(words, " \t"), directory);
    discard_answer(console);
    if (id >= 0 && id != console->id) {
        say("the open question is %u, not '%" PRId64 "'", console->id, id);
    } else if (choice == CHOICE_PENDING) {
        say("answer once, run, always or no%s",
            directory[0] ? "; or dir, with no path or one above the directory shown" : "");
    } else if (console->terminal && milliseconds_now() < console->deaf_until) {
        say("the question has just changed; read it, and answer again");
    } else {
        strlcpy(console->directory, directory, sizeof console->directory);
        return choice;
    }
    if (!console->json)
        prompt_invite(console->directory);
    return CHOICE_PENDING;
}

static enum choice await_answer(struct console *console, int connection)
{
    enum choice choice = CHOICE_PENDING;
    while (choice == CHOICE_PENDING) {
        if (console->has_answer)
            choice = take_answer(console);
        else if (out_of_answers(console))
            choice = CHOICE_NOBODY;
        else if (attend(console, connection))
            choice = CHOICE_WITHDRAWN;
    }
    return choice;
}

/* From malloc, or NULL if no whole line came. */
static char *receive_line(FILE *supervisor)
{
    char *line = NULL;
    size_t size = 0;
    ssize_t length = getline(&line, &size, supervisor);
    if (length > 0 && line[length - 1] == '\n') {
        line[length - 1] = '\0';
        return line;
    }
    free(line);
    return NULL;
}

static void show_question(struct console *console, const char *line, json_object *question)
{
    console->id++;
    strlcpy(console->directory, prompt_directory(question), sizeof console->directory);
    if (console->terminal) {
        tcflush(STDIN_FILENO, TCIFLUSH);
        discard_answer(console);
    }
    if (console->json) {
        struct json json = {.stream = stdout, .follows_value = true};
        fwrite(line, 1, (size_t)(strrchr(line, '}') - line), stdout);
        json_count(&json, "id", console->id);
        json_end_document(&json);
        return;
    }
    prompt_show(question, console->id);
    prompt_invite(console->directory);
    fputs(console->terminal ? "\a" : "\n", stdout);
}

/* `note` is NULL if the supervisor took no answer. */
static void show_outcome(const struct console *console, enum choice choice, const char *note)
{
    static const char *const words[] = {"Denied.", "Allowed once.", "Allowed for this run.",
                                        "Allowed: ", "Allowed for this run, in all of "};
    if (console->json) {
        struct json json = json_document_on(stdout);
        json_string(&json, "event", note ? "answered" : "withdrawn");
        json_count(&json, "id", console->id);
        if (note)
            json_string(&json, "answer", choice_names[choice]);
        if (note && note[0])
            json_string(&json, "note", note);
        json_end_document(&json);
    } else if (note) {
        fputs(words[choice], stdout);
        print_visible(stdout, note);
        putchar('\n');
    } else {
        printf("\nQuestion %u is withdrawn: it was answered elsewhere, or is not waiting now.\n",
               console->id);
    }
}

static void conclude_question(struct console *console, FILE *supervisor)
{
    char *note = NULL;
    enum choice choice = await_answer(console, fileno(supervisor));
    if (choice == CHOICE_NOBODY)
        return;
    if (choice == CHOICE_WITHDRAWN) {
        console->deaf_until = milliseconds_now() + REACTION_MS;
    } else {
        char answer[ANSWER_SIZE];
        snprintf(answer, sizeof answer, "%s %s", choice_names[choice],
                 choice == CHOICE_DIRECTORY ? console->directory : "");
        channel_tell(fileno(supervisor), answer);
        note = receive_line(supervisor);
    }
    show_outcome(console, choice, note);
    free(note);
}

static void serve_supervisor(struct console *console, int connection)
{
    struct timeval limit = {.tv_sec = SILENT_SUPERVISOR_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    FILE *supervisor = fdopen(connection, "r");
    if (!supervisor)
        abort();
    char *line = receive_line(supervisor);
    json_object *question = line ? json_tree_parse(line, NULL) : NULL;
    bool withdrawn = poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 0) > 0;
    if (json_object_is_type(question, json_type_object) && !withdrawn) {
        show_question(console, line, question);
        conclude_question(console, supervisor);
    }
    json_object_put(question);
    free(line);
    fclose(supervisor);
}

static void announce(bool as_json)
{
    if (!as_json) {
        puts("Waiting for questions from your runs. Ctrl-D ends this.");
        return;
    }
    struct json json = json_document_on(stdout);
    json_string(&json, "event", "ready");
    json_end_document(&json);
}

/* The input has ended, with an answer left over and no run that could ask for it. */
static bool answer_has_no_taker(struct console *console)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    struct arena arena = {0};
    bool ended =
        console->input_ended || poll(&input, 1, 0) > 0 || lseek(STDIN_FILENO, 0, SEEK_CUR) > 0;
    if (!console->last_call || !console->has_answer || !ended || live_run_ids(&arena)[0])
        console->last_call = milliseconds_now() + LAST_CALL_MS;
    arena_free(&arena);
    return milliseconds_now() > console->last_call;
}

void console_serve(int listener, bool json)
{
    struct console console = {.json = json, .terminal = isatty(STDIN_FILENO)};
    announce(json);
    while (!out_of_answers(&console) && !answer_has_no_taker(&console)) {
        int connection = attend(&console, listener) ? rendezvous_accept(listener) : -1;
        if (connection >= 0)
            serve_supervisor(&console, connection);
        else if (console.terminal && console.has_answer)
            discard_answer(&console);
    }
}
