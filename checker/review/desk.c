#include "review/desk.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "cli/output.h"
#include "engine/sys.h"
#include "record/clock.h"
#include "review/channel.h"
#include "review/prompt.h"

enum {
    ANSWER_SIZE = 128,
    SILENT_CHECKER_SECONDS = 15,
    /* Time to notice that the question on the screen has changed. */
    REACTION_MS = 1000,
};

struct desk {
    bool json, terminal;
    unsigned id;
    int64_t deaf_until;
    char answer[ANSWER_SIZE];
    size_t length;
    bool has_answer, input_ended;
};

/* A byte at a time, so that poll always knows whether there is more. */
static void read_input(struct desk *desk)
{
    char byte;
    ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    desk->input_ended = count <= 0;
    if (count <= 0 || byte == '\n')
        desk->has_answer = count > 0 || (desk->length > 0 && !desk->terminal);
    else if (byte != '\r' && desk->length < ANSWER_SIZE - 1)
        desk->answer[desk->length++] = byte;
    desk->answer[desk->length] = '\0';
}

static void discard_answer(struct desk *desk)
{
    desk->has_answer = false;
    desk->length = 0;
}

/* Waits for input or for `fd`, and is true if `fd` is ready. */
static bool attend(struct desk *desk, int fd)
{
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                               {.fd = desk->has_answer ? -1 : STDIN_FILENO, .events = POLLIN}};
    fflush(stdout);
    if (poll(watched, COUNT(watched), -1) > 0 && !watched[0].revents)
        read_input(desk);
    return watched[0].revents != 0;
}

static bool out_of_answers(const struct desk *desk)
{
    return (desk->input_ended && !desk->has_answer) || ferror(stdout);
}

/* "ANSWER", or "ID ANSWER", which cannot land on a later question. */
static enum choice take_answer(struct desk *desk)
{
    char *rest = desk->answer;
    const char *first = strtok_r(rest, " \t", &rest), *second = strtok_r(rest, " \t", &rest);
    const char *digits = first, *word = second ? second : first;
    enum choice choice = word && !*rest ? choice_parse(word) : CHOICE_PENDING;
    discard_answer(desk);
    if (second && (take_number(&digits) != desk->id || *digits)) {
        say("the open question is %u, not '%s'", desk->id, first);
    } else if (choice == CHOICE_PENDING) {
        say("answer once, run, always or no");
    } else if (desk->terminal && milliseconds_now() < desk->deaf_until) {
        say("the question has just changed; read it, and answer again");
    } else {
        return choice;
    }
    if (!desk->json)
        prompt_invite();
    return CHOICE_PENDING;
}

static enum choice await_answer(struct desk *desk, int connection)
{
    enum choice choice = CHOICE_PENDING;
    while (choice == CHOICE_PENDING) {
        if (desk->has_answer)
            choice = take_answer(desk);
        else if (out_of_answers(desk))
            choice = CHOICE_NOBODY;
        else if (attend(desk, connection))
            choice = CHOICE_WITHDRAWN;
    }
    return choice;
}

/* From malloc, or NULL if no whole line came. */
static char *receive_line(FILE *checker)
{
    char *line = NULL;
    size_t size = 0;
    ssize_t length = getline(&line, &size, checker);
    if (length > 0 && line[length - 1] == '\n') {
        line[length - 1] = '\0';
        return line;
    }
    free(line);
    return NULL;
}

static void show_question(struct desk *desk, const char *line, yajl_val question)
{
    desk->id++;
    if (desk->terminal) {
        tcflush(STDIN_FILENO, TCIFLUSH);
        discard_answer(desk);
    }
    if (desk->json) {
        printf("%.*s,\"id\":%u}\n", (int)(strrchr(line, '}') - line), line, desk->id);
        return;
    }
    prompt_show(question, desk->id);
    prompt_invite();
    fputs(desk->terminal ? "\a" : "\n", stdout);
}

/* `note` is NULL if the checker took no answer. */
static void show_outcome(const struct desk *desk, enum choice choice, const char *note)
{
    static const char *const words[] = {"Denied.", "Allowed once.", "Allowed for this run.",
                                        "Allowed: "};
    if (desk->json) {
        printf("{\"v\":1,\"event\":\"%s\",\"id\":%u", note ? "answered" : "withdrawn", desk->id);
        if (note)
            print_json_field(stdout, "answer", choice_names[choice]);
        if (note && note[0])
            print_json_field(stdout, "note", note);
        puts("}");
    } else if (note) {
        fputs(words[choice], stdout);
        print_visible(stdout, note);
        putchar('\n');
    } else {
        printf("\nQuestion %u is withdrawn: time ran out, or the program stopped waiting.\n",
               desk->id);
    }
}

static void settle_question(struct desk *desk, FILE *checker)
{
    char *note = NULL;
    enum choice choice = await_answer(desk, fileno(checker));
    if (choice == CHOICE_NOBODY)
        return;
    if (choice == CHOICE_WITHDRAWN) {
        desk->deaf_until = milliseconds_now() + REACTION_MS;
    } else {
        channel_tell(fileno(checker), choice_names[choice]);
        note = receive_line(checker);
    }
    show_outcome(desk, choice, note);
    free(note);
}

static void serve_checker(struct desk *desk, int connection)
{
    struct timeval limit = {.tv_sec = SILENT_CHECKER_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    FILE *checker = fdopen(connection, "r");
    if (!checker)
        abort();
    char *line = receive_line(checker);
    yajl_val question = line ? yajl_tree_parse(line, NULL, 0) : NULL;
    bool withdrawn = poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 0) > 0;
    if (YAJL_IS_OBJECT(question) && !withdrawn) {
        show_question(desk, line, question);
        settle_question(desk, checker);
    }
    yajl_tree_free(question);
    free(line);
    fclose(checker);
}

void desk_serve(int listener, bool json)
{
    struct desk desk = {.json = json, .terminal = isatty(STDIN_FILENO)};
    while (!out_of_answers(&desk)) {
        int connection = attend(&desk, listener) ? channel_accept(listener) : -1;
        if (connection >= 0)
            serve_checker(&desk, connection);
        else if (desk.terminal && desk.has_answer)
            discard_answer(&desk);
    }
}
