#include <sys/utsname.h>

#include "cli/output.h"
#include "enforce/confine.h"
#include "engine/sys.h"
#include "record/record.h"
#include "watch/filter.h"
#include "watch/traps.h"

enum { MOST_ROWS = 10, NOTE_SIZE = 1024 };

struct feature {
    const char *name;
    bool present;
    const char *note;
};

/* Who enforces one kind of rule. The shim's column is for dynamic programs that use libc. */
struct coverage {
    const char *rule, *shim, *check, *run;
};

struct diagnosis {
    struct utsname system;
    struct launch launch;
    struct confinement confinement;
    int listener_error;
    bool can_check, can_run;
    struct feature features[MOST_ROWS];
    struct coverage coverage[MOST_ROWS];
    char landlock_note[32], read_note[NOTE_SIZE];
};

static void list_features(struct diagnosis *found)
{
    const struct support *support = &found->confinement.support;
    snprintf(found->landlock_note, sizeof found->landlock_note, "ABI %d", support->landlock_abi);
    const struct feature features[] = {
        {"openat2", support->openat2,
         support->openat2 ? "" : "paths are opened a component at a time, which is slower"},
        {"seccomp listener", !found->listener_error,
         found->listener_error ? filter_explain(found->listener_error) : ""},
        {"reading descendants", support->memory_access,
         support->memory_access ? "" : NO_MEMORY_ACCESS},
        {"pidfd_getfd", support->socket_access,
         support->socket_access ? "" : "run refuses every address, even an allowed one"},
        {"Landlock", support->landlock_abi > 0,
         support->landlock_abi ? found->landlock_note : support_explain_landlock(support)},
    };
    memcpy(found->features, features, sizeof features);
}

static void list_coverage(struct diagnosis *found)
{
    unsigned now = found->confinement.circumstances;
    bool walled = !(now & NO_LANDLOCK);
    const char *network = now & NO_SOCKET_ACCESS ? "all refused" : "checker";
    const struct coverage coverage[] = {
        {"read", "hooks", "reports", now & READS_UNSEEN ? "Landlock" : "checker"},
        {"write", "hooks", "reports", walled ? "checker, behind Landlock" : "checker"},
        {"exec, command", "hooks", "reports", walled ? "checker and Landlock" : "checker"},
        {"connect, listen", "hooks", "reports", network},
        {"host names", "hooks", "reports", network},
        {"env", "at launch", "at launch", "at launch"},
        {"[ask]", "denies", "denies", "asks"},
        {"signals outside", "-", "-", now & SIGNALS_UNSCOPED ? "checker" : "Landlock"},
        {"tracing outside", "-", "-", walled ? "Landlock" : "seccomp"},
    };
    memcpy(found->coverage, coverage, sizeof coverage);
    for (size_t i = 0; i < COUNT(coverage); i++) {
        found->coverage[i].check = found->can_check ? coverage[i].check : "unavailable";
        found->coverage[i].run = found->can_check ? coverage[i].run : "unavailable";
    }
}

static void explain_reads(struct diagnosis *found)
{
    struct text note = TEXT_OVER(found->read_note);
    struct verdict obstacle = {.rule = found->confinement.grants.read_obstacle};
    if (obstacle.rule)
        text_add_grounds(&note, &found->launch.policy, &obstacle);
}

static void print_as_text(const struct diagnosis *found)
{
    printf("Linux %s on %s\n", found->system.release, found->system.machine);
    for (const struct feature *row = found->features; row->name; row++)
        printf("  %-20s %s%s%s\n", row->name, row->present ? "yes" : "NO", *row->note ? ": " : "",
               row->note);
    printf("\n  %-20s %-12s %-12s %s\n", "rule", "shim", "check", "run");
    for (const struct coverage *row = found->coverage; row->rule; row++)
        printf("  %-20s %-12s %-12s %s\n", row->rule, row->shim, row->check, row->run);
    if (found->read_note[0])
        printf("\nUnder run the checker makes each open, which is slower, because Landlock cannot "
               "say\n  %s\n",
               found->read_note);
    fputs(found->can_run ? "\nrun can enforce all of " : "\nrun would refuse to start with ",
          stdout);
    print_visible(stdout, found->launch.policy.sources[0]);
    puts(found->can_run ? " here." : " here, unless given --best-effort.");
    for (size_t i = 0; i < found->confinement.gap_count; i++) {
        fputs("  ", stdout);
        print_visible(stdout, found->confinement.gaps[i]);
        putchar('\n');
    }
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void print_as_json(const struct diagnosis *found)
{
    printf("{\"v\":1,\"can_check\":%s,\"can_run\":%s,\"landlock_abi\":%d", truth(found->can_check),
           truth(found->can_run), found->confinement.support.landlock_abi);
    print_json_field(stdout, "kernel", found->system.release);
    print_json_field(stdout, "reads_trapped_by", found->read_note[0] ? found->read_note : NULL);
    fputs(",\"gaps\":[", stdout);
    for (size_t i = 0; i < found->confinement.gap_count; i++) {
        fputs(i ? "," : "", stdout);
        print_json(stdout, found->confinement.gaps[i]);
    }
    fputs("],\"features\":[", stdout);
    for (const struct feature *row = found->features; row->name; row++) {
        printf("{\"name\":\"%s\",\"present\":%s", row->name, truth(row->present));
        print_json_field(stdout, "note", row->note);
        fputs(row[1].name ? "}," : "}", stdout);
    }
    fputs("],\"rules\":[", stdout);
    for (const struct coverage *row = found->coverage; row->rule; row++)
        printf("{\"rule\":\"%s\",\"shim\":\"%s\",\"check\":\"%s\",\"run\":\"%s\"}%s", row->rule,
               row->shim, row->check, row->run, row[1].rule ? "," : "");
    puts("]}");
}

static int doctor_main(struct invocation *invocation)
{
    static struct diagnosis found;
    if (invocation->operand_count > 0)
        return usage_error(invocation->command, "doctor takes only options");
    if (!load_for_inspection(&found.launch, invocation))
        return STATUS_OWN_FAILURE;
    uname(&found.system);
    confinement_assess(&found.confinement, &found.launch, invocation);
    found.listener_error = support_try_listener();
    found.can_check = !found.listener_error && found.confinement.support.memory_access;
    found.can_run = found.can_check && found.confinement.gap_count == 0;
    list_features(&found);
    list_coverage(&found);
    explain_reads(&found);
    (invocation->json ? print_as_json : print_as_text)(&found);
    return found.can_run ? 0 : 1;
}

const struct command command_doctor = {
    .name = "doctor",
    .rank = 80,
    .summary = "show what this machine supports, and who enforces each kind of rule",
    .details = "Tries the kernel's features, and shows how each layer would enforce the policy.\n"
               "The exit status is 0 if `run` can enforce all of it here, and 1 if not.\n\n"
               "Examples:\n"
               "  agentguard doctor\n"
               "  agentguard doctor --policy ci.ini --landlock-abi 2\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {LANDLOCK_ABI_FLAG},
    .main = doctor_main,
};
