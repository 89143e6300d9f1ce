/* What the stages of loading share: read the lines, gather the entries, compile the rules. */
#pragma once

#include <bsd/sys/queue.h>

#include "load/load.h"

/* One `key = value` of a rule section, as written. */
struct entry {
    STAILQ_ENTRY(entry) link;
    const char *value;
    uint32_t line;
    uint8_t source, section, action, flags;
};

struct loader {
    const struct load_options *options;
    struct policy *policy;
    struct arena *arena;
    STAILQ_HEAD(, entry) entries;
    size_t entry_count, include_count;
    size_t pattern_bytes;
    unsigned errors;
    bool given_up;      /* past a limit: nothing more is read or reported */
    const char *source; /* where a diagnostic points */
    unsigned line;
    const char *linked_repository; /* "" for none; NULL until looked for */
};

__attribute__((format(printf, 3, 4))) void diagnose(struct loader *loader, enum severity severity,
                                                    const char *format, ...);

/* For load_options.diagnose. */
void ignore_diagnostic(void *context, const struct diagnostic *diagnostic);

/* An error about an unknown word, naming the nearest known one or else all of them. */
void diagnose_unknown(struct loader *loader, const char *what, const char *word,
                      const char *const *known, size_t count);

/* `key` is NULL for a section's header. */
typedef void line_handler(void *context, const char *section, const char *key, const char *value);

/* Reads INI text, which it changes. Keeps loader->line current. */
void read_lines(struct loader *loader, char *text, size_t length, line_handler *handle,
                void *context);

bool is_rule_key(const char *key);

/* For the current line of a rule section. `value` must last. */
void add_entry(struct loader *loader, uint8_t source, enum section section, const char *name,
               const char *value);

/* The length of the blank at `text`, or 0. Text pasted from a web page has several kinds. */
size_t blank_length(const char *text);

enum expansion { EXPANDED, EXPANSION_EMPTY, EXPANSION_FAILED };

/* Replaces `~` and variables. With `quote`, wildcards in their values lose their meaning. */
enum expansion expand(struct loader *loader, struct text *result, const char *value, bool quote);
void text_add_quoted(struct text *text, const char *literal);

/* Multiplies the entries that start with ${GIT_OBEYS} and its kin. */
void expand_git_lists(struct loader *loader);

void compile_rules(struct loader *loader);
