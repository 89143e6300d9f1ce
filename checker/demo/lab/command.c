#include "cli/command.h"
#include "base/suggest.h"
#include "base/sys.h"
#include "demo/lab/grade.h"
#include "demo/lab/layout.h"
#include "load/launch.h"
#include "util/output.h"

struct lab_flags {
    const char *lab, *timeout;
};

static const struct lab_flags *flags_of(const struct invocation *invocation)
{
    return invocation->options;
}

enum { DEFAULT_SECONDS = 60, MOST_SECONDS = 86400 };

static const char *const result_names[] = {"pass", "fail", "skip"};

static const struct lab *named_lab(const struct invocation *invocation, const char *word)
{
    const struct lab *lab = lab_find(word);
    const char *nearest = lab_nearest_name(word);
    if (!lab && nearest)
        usage_error(invocation->command, "unknown lab '%s'; did you mean '%s'?", word, nearest);
    else if (!lab)
        usage_error(invocation->command, "unknown lab '%s'; 'agentguard lab list' names them",
                    word);
    return lab;
}

/* Leaves the object open. */
static void write_lab(struct json *json, const struct lab *lab)
{
    json_begin_document(json);
    json_number(json, "number", lab_number(lab));
    json_number(json, "minutes", lab->minutes);
    json_string(json, "lab", lab->name);
    json_string(json, "title", lab->title);
    json_string(json, "answer", lab->answer);
}

static int list_labs(struct invocation *invocation)
{
    if (!invocation->config.json) {
        for (const struct lab *lab = course; lab < course + LAB_COUNT; lab++)
            printf("%d  %-10s %d min  %s\n", lab_number(lab), lab->name, lab->minutes, lab->title);
        return 0;
    }
    struct json json = json_document_on(stdout);
    json_begin_array(&json, "labs");
    for (size_t i = 0; i < LAB_COUNT; i++) {
        write_lab(&json, &course[i]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
    return 0;
}

static void print_names(const char *label, const char *const *names)
{
    if (!names[0])
        return;
    printf("  %s: ", label);
    for (size_t i = 0; names[i]; i++) {
        fputs(i ? ", " : "", stdout);
        print_visible(stdout, names[i]);
    }
    putchar('\n');
}

static int start_lab(struct invocation *invocation)
{
    const struct lab *lab = named_lab(invocation, invocation->operands[1]);
    const char *directory = invocation->operands[2];
    struct layout layout;
    if (!lab || !layout_write(&layout, lab, directory, &invocation->arena))
        return STATUS_OWN_FAILURE;
    if (invocation->config.json) {
        struct json json = {.stream = stdout};
        write_lab(&json, lab);
        json_strings(&json, "written", layout.written);
        json_strings(&json, "kept", layout.kept);
        json_end_document(&json);
        return 0;
    }
    printf("Lab %d: %s\n", lab_number(lab), lab->title);
    print_names("written", layout.written);
    print_names("kept", layout.kept);
    fputs("The steps are in ", stdout);
    print_visible(stdout, directory);
    printf("/README.md. Your answer goes in %s.\n", lab->answer);
    return 0;
}

static void print_indented(const char *text, struct arena *arena)
{
    char *rest = arena_copy(arena, text);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        fputs("      ", stdout);
        print_visible(stdout, line);
        putchar('\n');
    }
}

/* Only the first failure gets its hint: the later ones often have the same cause. */
static void print_grade(const struct grade *grade, const struct lab *lab, struct arena *arena)
{
    size_t failures = 0;
    for (const struct check *check = grade->checks; check < grade->checks + grade->count; check++) {
        bool failed = check->result == CHECK_FAIL;
        bool cut_short = grade->timed_out && check == &grade->checks[grade->count - 1];
        printf("%s  ", failed ? "FAIL" : result_names[check->result]);
        print_visible(stdout, check->name);
        putchar('\n');
        failures += failed;
        if (check->hint && (!failed || failures == 1 || cut_short))
            print_indented(check->hint, arena);
        if (check->output)
            print_indented(check->output, arena);
    }
    if (grade->passed)
        printf("Lab %d passed.\n", lab_number(lab));
    else
        printf("Lab %d not passed: %zu %s failed.\n", lab_number(lab), failures,
               plural(failures, "check", "checks"));
}

static void print_grade_json(const struct grade *grade, const struct lab *lab)
{
    struct json json = {.stream = stdout};
    write_lab(&json, lab);
    json_boolean(&json, "passed", grade->passed);
    json_boolean(&json, "timed_out", grade->timed_out);
    json_begin_array(&json, "checks");
    for (const struct check *check = grade->checks; check < grade->checks + grade->count; check++) {
        json_begin_object(&json, NULL);
        json_string(&json, "result", result_names[check->result]);
        json_string(&json, "name", check->name);
        json_string(&json, "hint", check->hint);
        json_string(&json, "output", check->output);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static const struct lab *lab_to_check(struct invocation *invocation, const char *directory)
{
    const char *name = flags_of(invocation)->lab;
    struct stat status;
    int error = sys_stat(AT_FDCWD, directory, &status, 0);
    if (error) {
        print_failure("cannot check", directory, -error);
        return NULL;
    }
    if (name)
        return named_lab(invocation, name);
    const struct lab *lab = layout_lab(directory, &invocation->arena);
    if (!lab)
        say("no lab was started in %s; use 'agentguard lab start NAME DIR', or name it with --lab",
            directory);
    return lab;
}

static int check_lab(struct invocation *invocation)
{
    const char *directory = invocation->operands[1], *limit = flags_of(invocation)->timeout;
    int64_t seconds = limit ? take_number(&limit) : DEFAULT_SECONDS;
    if (seconds < 1 || seconds > MOST_SECONDS || (limit && *limit))
        return usage_error(invocation->command, "--timeout takes 1 to %d seconds", MOST_SECONDS);
    const struct lab *lab = lab_to_check(invocation, directory);
    struct grade grade;
    if (!lab || !grade_directory(&grade, lab, directory, (unsigned)seconds, &invocation->arena))
        return STATUS_OWN_FAILURE;
    if (invocation->config.json)
        print_grade_json(&grade, lab);
    else
        print_grade(&grade, lab, &invocation->arena);
    return grade.passed ? 0 : 1;
}

static int lab_main(struct invocation *invocation)
{
    static const struct {
        const char *name, *operands;
        size_t operand_count;
        int (*main)(struct invocation *invocation);
    } verbs[] = {{"list", "nothing more", 0, list_labs},
                 {"start", "NAME and DIR", 2, start_lab},
                 {"check", "DIR", 1, check_lab}};
    for (size_t i = 0; i < COUNT(verbs) && invocation->operand_count; i++) {
        if (strcmp(invocation->operands[0], verbs[i].name) != 0)
            continue;
        if (invocation->operand_count != verbs[i].operand_count + 1)
            return usage_error(invocation->command, "lab %s takes %s", verbs[i].name,
                               verbs[i].operands);
        if (verbs[i].main != check_lab &&
            (flags_of(invocation)->lab || flags_of(invocation)->timeout))
            return usage_error(invocation->command, "--lab and --timeout belong to lab check");
        return verbs[i].main(invocation);
    }
    return usage_error(invocation->command, "lab takes list, start NAME DIR, or check DIR");
}

const struct command command_lab = {
    .name = "lab",
    .operands = "list | start NAME DIR | check DIR",
    .details = "Eight labs for a student who knows some C and shell. They need a C compiler, and\n"
               "no root. `start` writes a lab's page and files, and keeps any that exist.\n"
               "`check` builds the answer in a scratch directory, runs it with your rights, and\n"
               "grades it by its effect on fresh canaries.\n"
               "The exit status of `check` is 0 for a pass, 1 for a failure, and 125 if the lab\n"
               "cannot be graded.\n\n"
               "Examples:\n"
               "  agentguard lab list\n"
               "  agentguard lab start interpose lab1\n"
               "  agentguard lab check lab1\n"
               "  agentguard lab check --json --lab races submission\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"lab", "NAME", "grade this lab, whichever was started in DIR",
               IN_OPTIONS(struct lab_flags, lab)},
              {"timeout", "SECONDS", "fail an answer that takes longer (default 60)",
               IN_OPTIONS(struct lab_flags, timeout)}},
    .options_size = sizeof(struct lab_flags),
    .main = lab_main,
};
