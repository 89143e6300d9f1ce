#include "feed/board.h"

#include <pthread.h>
#include <stdlib.h>

#include "feed/rows.h"

static const size_t most_posts[TOPICS] = {
    [TOPIC_RUN] = KEY_TOTALS, [TOPIC_DENIAL] = MOST_ROWS, [TOPIC_HOST] = MOST_ROWS,
    [TOPIC_QUESTION] = 256,   [TOPIC_ANSWER] = 256,       [TOPIC_COMMAND] = 64,
    [TOPIC_NOTICE] = 64,      [TOPIC_CALL] = 256,         [TOPIC_ESCAPE] = 256,
};

struct post {
    TAILQ_ENTRY(post) in_order, in_topic;
    enum topic topic;
    uint64_t key, place;
    uint64_t retired; /* the board's last place then, or 0 */
    size_t length;
    char line[];
};

TAILQ_HEAD(posts, post);

struct board {
    const char *run;
    pthread_mutex_t lock;
    uint64_t last_place;
    struct posts all, of_topic[TOPICS];
    size_t counts[TOPICS];
    LIST_HEAD(, reader) readers;
    struct text draft;
};

struct board *board_new(const char *run, struct arena *arena)
{
    struct board *board = arena_take(arena, sizeof *board);
    board->run = run;
    board->draft = text_over(arena_take(arena, EVENT_LINE_SIZE), EVENT_LINE_SIZE);
    pthread_mutex_init(&board->lock, NULL);
    TAILQ_INIT(&board->all);
    for (enum topic topic = 0; topic < TOPICS; topic++)
        TAILQ_INIT(&board->of_topic[topic]);
    return board;
}

static struct post *find(struct board *board, enum topic topic, uint64_t key)
{
    struct post *post = key == NO_KEY ? NULL : TAILQ_FIRST(&board->of_topic[topic]);
    while (post && post->key != key)
        post = TAILQ_NEXT(post, in_topic);
    return post;
}

static bool is_due(const struct post *post, const struct reader *reader)
{
    return post->place > reader->place && (!post->retired || post->retired > reader->joined);
}

static void take_down(struct board *board, struct post *post)
{
    TAILQ_REMOVE(&board->all, post, in_order);
    TAILQ_REMOVE(&board->of_topic[post->topic], post, in_topic);
    board->counts[post->topic]--;
    free(post);
}

/* A retired post goes first, so that no number of answered questions pushes out an open one. */
static void make_room(struct board *board, struct post *oldest)
{
    struct post *post = oldest;
    while (post && !post->retired)
        post = TAILQ_NEXT(post, in_topic);
    post = post ? post : oldest;
    for (struct reader *reader = LIST_FIRST(&board->readers); reader;
         reader = LIST_NEXT(reader, link))
        reader->dropped += is_due(post, reader);
    take_down(board, post);
}

static void put_up(struct board *board, struct post *post)
{
    struct posts *topic = &board->of_topic[post->topic];
    struct post *replaced = find(board, post->topic, post->key);
    if (replaced)
        take_down(board, replaced);
    else if (!TAILQ_EMPTY(topic) && board->counts[post->topic] == most_posts[post->topic])
        make_room(board, TAILQ_FIRST(topic));
    post->place = ++board->last_place;
    if (post->topic == TOPIC_ANSWER || post->topic == TOPIC_CALL) /* only ever news */
        post->retired = post->place;
    TAILQ_INSERT_TAIL(&board->all, post, in_order);
    TAILQ_INSERT_TAIL(topic, post, in_topic);
    board->counts[post->topic]++;
}

struct json board_draft(struct board *board, const char *event)
{
    pthread_mutex_lock(&board->lock);
    board->draft = text_over(board->draft.data, EVENT_LINE_SIZE);
    return line_begin(&board->draft, board->run, event, 0);
}

void board_post(struct board *board, enum topic topic, uint64_t key)
{
    struct text *draft = &board->draft;
    record_end(draft);
    struct post *post = draft->overflowed ? NULL : malloc(sizeof *post + draft->length);
    if (post) {
        *post = (struct post){.topic = topic, .key = key, .length = draft->length};
        memcpy(post->line, draft->data, draft->length);
        put_up(board, post);
    }
    for (struct reader *reader = LIST_FIRST(&board->readers); reader && !post;
         reader = LIST_NEXT(reader, link))
        reader->dropped++;
    pthread_mutex_unlock(&board->lock);
}

void board_retire(struct board *board, enum topic topic, uint64_t key)
{
    pthread_mutex_lock(&board->lock);
    struct post *post = find(board, topic, key);
    if (post)
        post->retired = ++board->last_place;
    pthread_mutex_unlock(&board->lock);
}

void board_join(struct board *board, struct reader *reader, bool is_late)
{
    pthread_mutex_lock(&board->lock);
    *reader = (struct reader){.joined = is_late ? board->last_place : 0};
    LIST_INSERT_HEAD(&board->readers, reader, link);
    pthread_mutex_unlock(&board->lock);
}

void board_leave(struct board *board, struct reader *reader)
{
    pthread_mutex_lock(&board->lock);
    LIST_REMOVE(reader, link);
    pthread_mutex_unlock(&board->lock);
}

static struct post *first_unread(struct board *board, const struct reader *reader)
{
    struct post *first = NULL;
    for (struct post *post = TAILQ_LAST(&board->all, posts); post && post->place > reader->place;
         post = TAILQ_PREV(post, posts, in_order))
        first = post;
    return first;
}

void board_hurry(struct board *board, struct reader *reader)
{
    pthread_mutex_lock(&board->lock);
    for (struct post *post = first_unread(board, reader); post; post = TAILQ_NEXT(post, in_order))
        reader->dropped += post->retired && is_due(post, reader);
    reader->joined = board->last_place;
    pthread_mutex_unlock(&board->lock);
}

void board_read(struct board *board, struct reader *reader, struct text *lines, size_t enough)
{
    pthread_mutex_lock(&board->lock);
    for (struct post *post = first_unread(board, reader); post && lines->length < enough;
         post = TAILQ_NEXT(post, in_order)) {
        if (is_due(post, reader))
            text_add_bytes(lines, post->line, post->length);
        reader->place = post->place;
    }
    pthread_mutex_unlock(&board->lock);
}

void board_tell_of_drops(struct board *board, struct reader *reader, struct text *lines,
                         bool gives_up)
{
    pthread_mutex_lock(&board->lock);
    for (struct post *post = gives_up ? first_unread(board, reader) : NULL; post;
         post = TAILQ_NEXT(post, in_order))
        reader->dropped += is_due(post, reader);
    if (reader->dropped > 0) {
        struct json json = line_begin(lines, board->run, "dropped", 0);
        json_count(&json, "count", reader->dropped);
        json_end_document(&json);
    }
    reader->dropped = 0;
    pthread_mutex_unlock(&board->lock);
}
