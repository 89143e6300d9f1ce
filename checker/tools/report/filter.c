#include "tools/report/filter.h"

#include "base/suggest.h"

bool parse_choices(unsigned *bits, const char *list, const char *const *names, size_t count,
                   struct text *mistake)
{
    for (const char *end; list; list = *end ? end + 1 : NULL) {
        char word[64];
        end = strchrnul(list, ',');
        snprintf(word, sizeof word, "%.*s", (int)(end - list), list);
        size_t choice = 0;
        while (choice < count && strcmp(word, names[choice]) != 0)
            choice++;
        if (choice == count) {
            text_add(mistake, "unknown value '");
            text_add(mistake, word);
            text_add(mistake, "'; ");
            text_add_suggestion(mistake, word, names, count);
            return false;
        }
        *bits |= 1U << choice;
    }
    return true;
}

bool filter_selects_run(const struct record_filter *filter, const struct log_record *record)
{
    return !filter->run || strstr(record->run, filter->run);
}

static bool is_chosen(unsigned bits, const struct log_record *record, unsigned value)
{
    return !bits || (is_request(record) && bits >> value & 1);
}

/* An exec belongs to the program that it starts as well as to the one that called. */
static bool involves_program(const struct log_record *record, const char *text)
{
    bool is_exec = is_request(record) && record->action == ACTION_EXEC;
    return strstr(record->program, text) ||
           (is_exec && (strstr(record->resolved, text) || strstr(record->requested, text) ||
                        strstr(record->interpreter, text)));
}

static bool involves_path(const struct log_record *record, const char *text)
{
    return strstr(record->resolved, text) || strstr(record->requested, text) ||
           strstr(record->host, text);
}

bool filter_selects(const struct record_filter *filter, const struct log_record *record)
{
    return is_chosen(filter->verdicts, record, record->outcome) &&
           is_chosen(filter->actions, record, record->action) &&
           (!filter->program || involves_program(record, filter->program)) &&
           (!filter->path || involves_path(record, filter->path));
}
