#include "demo/lab/grade.h"

#include "base/text.h"
#include "demo/lab/grader.h"
#include "demo/lab/layout.h"
#include "util/output.h"

/* The messages of graders/common.sh: a word, a newline, and some text. */
static const char *text_after(const char *message, const char *word)
{
    size_t length = strlen(word);
    return starts_with(message, word) && message[length] == '\n' ? message + length + 1 : NULL;
}

static void take_message(struct grade *grade, const char *message)
{
    const char *text;
    if ((text = text_after(message, "begin")) && grade->count < MAX_CHECKS)
        grade->checks[grade->count++] = (struct check){.name = text, .result = CHECK_FAIL};
    if (grade->count == 0)
        return;
    struct check *check = &grade->checks[grade->count - 1];
    if (text_after(message, "pass")) {
        check->result = CHECK_PASS;
    } else if ((text = text_after(message, "skip"))) {
        check->result = CHECK_SKIP;
        check->hint = text;
    } else if ((text = text_after(message, "fail"))) {
        check->hint = text;
    } else if ((text = text_after(message, "output"))) {
        check->output = text;
    }
}

/* A grader that was cut short leaves its last check without a result. */
static void fail_unfinished(struct grade *grade)
{
    struct check *last = &grade->checks[grade->count - 1];
    last->result = CHECK_FAIL;
    last->hint = grade->timed_out
                     ? "Time ran out here. Look for an endless loop, or a call that waits for ever."
                     : "Grading stopped here. Does your code end other processes, or fill a file?";
}

static bool none_failed(const struct grade *grade)
{
    for (size_t i = 0; i < grade->count; i++)
        if (grade->checks[i].result == CHECK_FAIL)
            return false;
    return true;
}

static void fail_unreadable(struct grade *grade, const struct lab *lab, const char *problem,
                            struct arena *arena)
{
    char hint[256];
    snprintf(hint, sizeof hint, "Cannot use %s: %s.", lab->answer, problem);
    grade->checks[grade->count++] = (struct check){
        .name = "the answer is there", .hint = arena_copy(arena, hint), .result = CHECK_FAIL};
}

bool grade_directory(struct grade *grade, const struct lab *lab, const char *directory,
                     unsigned seconds, struct arena *arena)
{
    const char *problem, *answer = layout_answer(lab, directory, &problem, arena);
    struct grader_result result;
    *grade = (struct grade){0};
    if (!answer) {
        fail_unreadable(grade, lab, problem, arena);
        return true;
    }
    if (!grader_run(&result, lab, answer, seconds, arena))
        return false;
    for (const char *message = result.messages; *message; message += strlen(message) + 1) {
        if ((problem = text_after(message, "error"))) {
            say("cannot grade here: %s", problem);
            return false;
        }
        take_message(grade, message);
    }
    if (grade->count == 0) {
        say("cannot grade here: the grader %s before it reached the answer",
            result.timed_out ? "ran out of time" : "stopped");
        return false;
    }
    grade->timed_out = result.timed_out;
    if (!result.finished)
        fail_unfinished(grade);
    grade->passed = none_failed(grade);
    return true;
}
