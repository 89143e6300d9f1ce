#include "review/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "audit/digest.h"

struct subject {
    char digest[DIGEST_TEXT_SIZE];
    size_t holders;
    bool being_asked, approved;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *subjects;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, DIGEST_TEXT_SIZE);
}

static void add_word(struct digest *digest, const char *word)
{
    digest_add(digest, word, strlen(word) + 1);
}

static void identify(struct subject *subject, const struct finding *finding)
{
    const struct rule *rule = finding->verdict.rule;
    struct digest digest;
    digest_begin(&digest);
    add_word(&digest, action_names[finding->action]);
    add_word(&digest, finding->resolved);
    if (rule && rule->action == ACTION_COMMAND)
        for (char *const *argument = finding->argv; argument && *argument; argument++)
            add_word(&digest, *argument);
    digest_end(&digest, subject->digest);
}

struct subject *subject_hold(const struct finding *finding)
{
    struct subject *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    identify(fresh, finding);
    pthread_mutex_lock(&lock);
    struct subject **found = tsearch(fresh, &subjects, compare);
    struct subject *subject = found ? *found : NULL;
    if (subject)
        subject->holders++;
    pthread_mutex_unlock(&lock);
    if (subject != fresh)
        free(fresh);
    return subject;
}

void subject_release(struct subject *subject)
{
    pthread_mutex_lock(&lock);
    if (--subject->holders == 0 && !subject->approved) {
        tdelete(subject, &subjects, compare);
        free(subject);
    }
    pthread_mutex_unlock(&lock);
}

enum turn subject_take_turn(struct subject *subject)
{
    pthread_mutex_lock(&lock);
    enum turn turn = subject->being_asked ? TURN_BUSY : TURN_TAKEN;
    if (subject->approved)
        turn = TURN_APPROVED;
    subject->being_asked |= turn == TURN_TAKEN;
    pthread_mutex_unlock(&lock);
    return turn;
}

void subject_end_turn(struct subject *subject, bool approved_for_run)
{
    pthread_mutex_lock(&lock);
    subject->being_asked = false;
    subject->approved = approved_for_run;
    pthread_mutex_unlock(&lock);
}
