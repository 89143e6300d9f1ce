/* The demo's script. Each step is a real command, and says how it must end. */
#pragma once

#include <stdbool.h>

struct step {
    const char *title;
    const char *before, *after; /* the narration; `after` is told only if it came true */
    const char *command;
    int status;
    bool shows_secret;
    const char *prints; /* so that a command that fails for another reason does not pass */
    bool essential;     /* one of the four that --short keeps */
};

/* Ends with an empty row. */
extern const struct step steps[];

/* Shell text that lays the scene in $HOME, given $SECRET, $AGENTGUARD and $STATIC_CAT. */
extern const char scene[];
#define SCENE_PROJECT "project"
#define SCENE_POLICY "policy.ini"
#define SCENE_PROGRAMS "bin"

extern const char opening[], closing[];
