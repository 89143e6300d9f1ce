/* The keys of [allow], [ask] and [deny], and the entries that their lines become. */
#include "load/loader.h"

/* The names of the actions, and then `blank`. */
enum { KEY_BLANK = ACTION_COUNT, KEY_COUNT };

struct keys {
    const char *names[KEY_COUNT];
};

static struct keys rule_keys(void)
{
    struct keys keys = {.names[KEY_BLANK] = BLANK_KEY};
    memcpy(keys.names, action_names, sizeof action_names);
    return keys;
}

bool is_rule_key(const char *key)
{
    return name_position(key, rule_keys().names, KEY_COUNT) >= 0;
}

/* NULL, or why the key cannot be in this section. */
static const char *misplacement(int key, enum section section)
{
    switch (key) {
    case KEY_BLANK:
        return section == SECTION_DENY ? NULL : "blank belongs in [deny]";
    case ACTION_QUIET:
        return section == SECTION_DENY ? NULL : "quiet belongs in [deny]";
    case ACTION_JOURNAL:
        return section == SECTION_DENY ? NULL : "journal belongs in [deny]";
    case ACTION_SECRET:
        return section == SECTION_ALLOW ? NULL
                                        : "secret belongs in [allow]; remove a variable with env";
    case ACTION_LIST:
        return section == SECTION_ALLOW ? NULL
                                        : "list belongs in [allow]; restrict a directory with read";
    default:
        return NULL;
    }
}

void add_entry(struct loader *loader, uint8_t source, enum section section, const char *name,
               const char *value)
{
    struct keys keys = rule_keys();
    int key = name_position(name, keys.names, KEY_COUNT);
    if (key < 0) {
        diagnose_unknown(loader, "key", name, keys.names, KEY_COUNT);
        return;
    }
    if (misplacement(key, section)) {
        diagnose(loader, SEVERITY_ERROR, "%s", misplacement(key, section));
        return;
    }
    if (loader->entry_count == MAX_RULES) {
        diagnose(loader, SEVERITY_ERROR, "more than %d rules", MAX_RULES);
        loader->given_up = true;
        return;
    }
    struct entry *entry = arena_take(loader->arena, sizeof *entry);
    *entry = (struct entry){
        .value = value,
        .line = loader->line,
        .source = source,
        .section = (uint8_t)(action_only_marks((enum action)key) ? SECTION_ALLOW : section),
        .action = (uint8_t)(key == KEY_BLANK ? ACTION_READ : key),
        .flags = key == KEY_BLANK ? RULE_BLANK : 0};
    STAILQ_INSERT_TAIL(&loader->entries, entry, link);
    loader->entry_count++;
}
