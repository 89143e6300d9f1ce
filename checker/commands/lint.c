#include "lint/lint.h"

#include "cli/command.h"
#include "cli/output.h"
#include "launch/own_files.h"
#include "load/launch.h"

enum { REMARK_SIZE = 32 * 1024 };

static void print_as_json(const struct lint *lint, const char *name)
{
    fputs("{\"v\":1", stdout);
    print_json_field(stdout, "policy", name);
    printf(",\"errors\":%zu,\"warnings\":%zu,\"remarks\":[", lint->errors, lint->warnings);
    for (const struct remark *remark = lint->remarks; remark; remark = remark->next) {
        const struct complaint *complaint = &remark->complaint;
        printf("{\"severity\":\"%s\"", complaint->severity == SEVERITY_ERROR ? "error" : "warning");
        print_json_field(stdout, "kind", remark->kind);
        print_json_field(stdout, "file", complaint->source);
        printf(",\"line\":%u", complaint->line);
        print_json_field(stdout, "message", complaint->cause);
        fputs(remark->next ? "}," : "}", stdout);
    }
    puts("]}");
}

static void print_as_text(const struct lint *lint, const char *name)
{
    char buffer[REMARK_SIZE];
    for (const struct remark *remark = lint->remarks; remark; remark = remark->next) {
        struct text line = TEXT_OVER(buffer);
        text_add_complaint(&line, &remark->complaint);
        puts(buffer);
    }
    print_visible(stdout, name);
    printf(": %zu %s, %zu %s\n", lint->errors, plural(lint->errors, "error", "errors"),
           lint->warnings, plural(lint->warnings, "warning", "warnings"));
}

static int lint_main(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    struct load_options options = invocation->load;
    struct launch launch = {.id = launch_new_id(arena), .library = "", .log = ""};
    struct lint lint;
    if (invocation->operand_count > 1)
        return usage_error(invocation->command, "lint takes one file");
    if (invocation->operand_count == 1)
        options.file = invocation->operands[0];
    if (options.file && !options.file[0])
        return usage_error(invocation->command, "the file's name is empty");
    lint_begin(&lint, &launch.policy, arena);
    options.complain = lint_take_complaint;
    options.context = &lint;
    if (launch_load(&launch, options, own_program(arena), arena))
        lint_policy(&lint);
    const char *name = launch.policy.source_count ? launch.policy.sources[0] : options.file;
    (invocation->json ? print_as_json : print_as_text)(&lint, name ? name : "the policy");
    return lint.errors > 0;
}

const struct command command_lint = {
    .name = "lint",
    .rank = 45,
    .operands = "[FILE]",
    .summary = "find errors in a policy, and rules that are risky or have no effect",
    .details = "Without FILE it examines the policy that a launch from here would use.\n"
               "The exit status is 1 after an error. Warnings leave it 0.\n\n"
               "Examples:\n"
               "  agentguard lint\n"
               "  agentguard lint --workspace ~/project ~/policies/agent.ini\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .main = lint_main,
};
