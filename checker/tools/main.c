/* The companion for the commands that read and write policies and logs. */
#include "cli/command.h"

extern const struct command command_why;
extern const struct command command_lint;
extern const struct command command_allow;
extern const struct command command_approve;
extern const struct command command_watch;
extern const struct command command_learn;
extern const struct command command_report;
extern const struct command command_runs;
extern const struct command command_pause;
extern const struct command command_stop;
extern const struct command command_steps;
extern const struct command command_checkpoint;
extern const struct command command_diff;
extern const struct command command_undo;
extern const struct command command_home;
extern const struct command command_init;
extern const struct command command_trust;
extern const struct command command_profiles;
extern const struct command command_doctor;
extern const struct command command_agent;

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &command_why,     &command_lint,  &command_allow,
        &command_approve, &command_learn, &command_report,
        &command_runs,    &command_steps, &command_checkpoint,
        &command_diff,    &command_undo,  &command_home,
        &command_init,    &command_trust, &command_profiles,
        &command_doctor,  &command_agent, &command_watch,
        &command_pause,   &command_stop,  NULL,
    };
    return command_line_main(commands, argc, argv);
}
