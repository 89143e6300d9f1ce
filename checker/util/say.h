#pragma once

/* One line on stderr: "agentguard: ...", with control characters made visible. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* From now on `listener` gets the words of each such line. Set it before there are threads. */
void say_also_to(void (*listener)(const char *words));
