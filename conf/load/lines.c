/*
 * INI text to sections, keys and values. inih splits a line at 199 bytes and reads the rest as a
 * new line, takes an indented key for a continuation, and keeps quotes and `#` comments. So it is
 * fed each line's header or key, cleaned, while the value waits here.
 */
#include <ini.h>

#include "base/sys.h"
#include "load/loader.h"

enum { LONGEST_NAME = 48 };

struct reader {
    struct loader *loader;
    char *next, *end;
    const char *value; /* NULL on a header's line */
    bool header_fed;
    line_handler *handle;
    void *context;
};

size_t blank_length(const char *text)
{
    /* No-break, narrow, zero-width and ideographic spaces, and the byte order mark. */
    static const char *const pasted[] = {"\u00a0", "\u202f", "\u200b", "\u3000", "\ufeff"};
    if ((unsigned char)*text < 0x80)
        return *text && strchr(" \t\v\f", *text);
    for (size_t i = 0; i < COUNT(pasted); i++)
        if (starts_with(text, pasted[i]))
            return strlen(pasted[i]);
    return 0;
}

static size_t leading_blanks(const char *text)
{
    size_t length = 0;
    for (size_t step; (step = blank_length(text + length));)
        length += step;
    return length;
}

static char *trim(char *text)
{
    text += leading_blanks(text);
    char *end = text;
    for (char *at = text; *(at += leading_blanks(at));)
        end = ++at;
    *end = '\0';
    return text;
}

static bool starts_comment(char character)
{
    return character == '#' || character == ';';
}

static char *without_comment(char *text)
{
    char *end = text;
    while (*end && !(blank_length(end) && starts_comment(end[blank_length(end)])))
        end++;
    *end = '\0';
    return trim(text);
}

static bool only_comment_follows(const char *text)
{
    text += leading_blanks(text);
    return !*text || starts_comment(*text);
}

/* Quotes may go round the whole value or follow its `!`. */
static const char *clean_value(struct loader *loader, char *text)
{
    char *value = text + leading_blanks(text);
    bool exception = *value == '!';
    char *quote = exception ? value + 1 + leading_blanks(value + 1) : value;
    if (*value == '=' || starts_with(quote, "\u201c") || starts_with(quote, "\u2018")) {
        diagnose(loader, SEVERITY_ERROR, "%s",
                 *value == '=' ? "write KEY = VALUE with one =" : "curly quotes; use \" or '");
        return NULL;
    }
    if (*quote != '"' && *quote != '\'')
        return without_comment(text);
    char *close = strchr(quote + 1, *quote);
    if (!close || !only_comment_follows(close + 1)) {
        diagnose(loader, SEVERITY_ERROR, "%s",
                 close ? "text after the closing quote; write one value a line"
                       : "the closing quote is missing");
        return NULL;
    }
    *close = '\0';
    *quote = '!';
    return exception ? quote : quote + 1;
}

/* LF, CRLF and a lone CR each end a line. */
static char *take_line(struct reader *reader)
{
    char *line = reader->next, *end = line + strcspn(line, "\r\n");
    reader->loader->line++;
    if (end < reader->end && !*end) {
        diagnose(reader->loader, SEVERITY_ERROR, "a NUL byte; save the file as UTF-8 text");
        reader->next = reader->end;
        return reader->end;
    }
    reader->next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    if (end - line <= MAX_LINE_BYTES)
        return trim(line);
    diagnose(reader->loader, SEVERITY_ERROR, "the line is longer than %d bytes", MAX_LINE_BYTES);
    return end;
}

static bool feed_header(struct reader *reader, char *line, struct text *feed)
{
    char *close = strchr(line, ']');
    if (!close || !only_comment_follows(close + 1)) {
        diagnose(reader->loader, SEVERITY_ERROR, "a section header is [NAME] on a line of its own");
        return false;
    }
    *close = '\0';
    line = trim(line + 1);
    text_add_char(feed, '[');
    text_add_bytes(feed, line, strnlen(line, LONGEST_NAME));
    text_add_char(feed, ']');
    reader->value = NULL;
    reader->header_fed = true;
    return true;
}

static bool feed_key(struct reader *reader, char *line, struct text *feed)
{
    char *separator = strpbrk(line, "=:");
    if (!separator || separator == line) {
        diagnose(reader->loader, SEVERITY_ERROR, "expected KEY = VALUE, not '%.80s'", line);
        return false;
    }
    *separator = '\0';
    line = trim(line);
    text_add_bytes(feed, line, strnlen(line, LONGEST_NAME));
    text_add_char(feed, '=');
    reader->value = clean_value(reader->loader, separator + 1);
    return reader->value != NULL;
}

static char *feed_inih(char *buffer, int size, void *stream)
{
    struct reader *reader = stream;
    struct text feed = text_over(buffer, (size_t)size);
    /* inih reports a section only with a key, and a mistyped one may have none. */
    if (reader->header_fed) {
        reader->header_fed = false;
        text_add(&feed, "header=");
        return buffer;
    }
    while (reader->next < reader->end && !reader->loader->given_up) {
        char *line = take_line(reader);
        if (!only_comment_follows(line) &&
            (*line == '[' ? feed_header(reader, line, &feed) : feed_key(reader, line, &feed)))
            return buffer;
        text_cut(&feed, 0);
    }
    return NULL;
}

static int take_from_inih(void *user, const char *section, const char *key, const char *unused)
{
    struct reader *reader = user;
    (void)unused;
    reader->handle(reader->context, section, reader->value ? key : NULL, reader->value);
    return 1;
}

void read_lines(struct loader *loader, char *text, size_t length, line_handler *handle,
                void *context)
{
    struct reader reader = {loader, text, text + length, NULL, false, handle, context};
    unsigned errors = loader->errors;
    loader->line = 0;
    if (ini_parse_stream(feed_inih, &reader, take_from_inih, &reader) != 0 &&
        loader->errors == errors)
        diagnose(loader, SEVERITY_ERROR, "a line above is not INI syntax");
}
