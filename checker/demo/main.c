/* The companion for the commands that show and teach. */
#include "cli/command.h"

extern const struct command command_demo;
extern const struct command command_probe;
extern const struct command command_lab;

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &command_demo,
        &command_probe,
        &command_lab,
        NULL,
    };
    return command_line_main(commands, argc, argv);
}
