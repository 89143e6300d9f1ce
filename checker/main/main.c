/* agentguard: the three layers, and nothing else. */
#include "cli/command.h"

extern const struct command command_shim;
extern const struct command command_check;
extern const struct command command_run;

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &command_shim,
        &command_check,
        &command_run,
        NULL,
    };
    return command_line_main(commands, argc, argv);
}
