#include "cli/guarded.h"

struct startup *load_guarded_command(struct invocation *invocation, enum layer layer)
{
    const char *name = invocation->command->name;
    if (invocation->operand_count == 0) {
        usage_error(invocation->command, "%s needs a command to run, as in 'agentguard %s -- make'",
                    name, name);
        return NULL;
    }
    struct startup *startup = arena_take(&invocation->arena, sizeof *startup);
    *startup = (struct startup){
        .config = &invocation->config, .argv = invocation->operands, .arena = &invocation->arena};
    return startup_load(startup, layer) ? startup : NULL;
}
