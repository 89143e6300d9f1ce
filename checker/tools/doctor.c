#include <sys/utsname.h>

#include "base/sys.h"
#include "cli/command.h"
#include "launch/startup.h"
#include "record/record.h"
#include "sandbox/plan.h"
#include "util/output.h"

enum { MOST_ROWS = 16, NOTE_SIZE = 1024 };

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
    struct kernel kernel;
    const struct plan *plan;
    bool cgroup;
    int listener_error;
    bool can_check, can_run;
    struct feature features[MOST_ROWS];
    struct coverage coverage[MOST_ROWS];
    const char *limitations[MOST_ROWS]; /* what does not work, though the policy holds */
    char landlock_note[32], read_note[NOTE_SIZE];
};

static void list_features(struct diagnosis *found)
{
    const struct kernel *kernel = &found->kernel;
    snprintf(found->landlock_note, sizeof found->landlock_note, "ABI %d", kernel->landlock_abi);
    const struct feature features[] = {
        {"openat2", kernel->openat2,
         kernel->openat2 ? "" : "paths are opened a component at a time, which is slower"},
        {"seccomp listener", !found->listener_error,
         found->listener_error ? filter_explain(found->listener_error) : ""},
        {"reading descendants", kernel->memory_access,
         kernel->memory_access ? "" : NO_MEMORY_ACCESS},
        {"pidfd_getfd", kernel->socket_access,
         kernel->socket_access ? "" : "agentguard makes each socket for the command instead"},
        {"Landlock", kernel->landlock_abi > 0,
         kernel->landlock_abi ? found->landlock_note : kernel_explain_landlock(kernel)},
    };
    memcpy(found->features, features, sizeof features);
}

static void list_coverage(struct diagnosis *found)
{
    unsigned now = found->plan->modes;
    bool walled = !(now & NO_LANDLOCK);
    const char *memory = found->cgroup ? "cgroup" : "-";
    const char *processes = found->cgroup || found->kernel.privileged ? memory : "sampled";
    const struct coverage coverage[] = {
        {"read", "hooks", "reports", now & READS_UNSEEN ? "Landlock" : "checker"},
        {"write", "hooks", "reports", walled ? "checker, behind Landlock" : "checker"},
        {"exec, command", "hooks", "reports", walled ? "checker and Landlock" : "checker"},
        {"connect, listen", "hooks", "reports", "checker"},
        {"host names", "hooks", "reports", "checker"},
        {"env", "at launch", "at launch", "at launch"},
        {"[ask]", "denies", "denies", "asks"},
        {"signals outside", "-", "-", now & SIGNALS_UNSCOPED ? "checker" : "Landlock"},
        {"tracing outside", "-", "-", walled ? "Landlock" : "seccomp"},
        {"time limit", "-", "checker", "checker"},
        {"process limit", "-", processes, processes},
        {"memory limit", "-", memory, memory},
        {"undo", "-", "-",
         found->launch.policy.limits[LIMIT_UNDO].text &&
                 !found->launch.policy.limits[LIMIT_UNDO].value
             ? "off"
             : "journal"},
    };
    memcpy(found->coverage, coverage, sizeof coverage);
    for (size_t i = 0; i < COUNT(coverage); i++) {
        found->coverage[i].check = found->can_check ? coverage[i].check : "unavailable";
        found->coverage[i].run = found->can_check ? coverage[i].run : "unavailable";
    }
}

static void list_limitations(struct diagnosis *found)
{
    static const char *const without_sockets[] = {
        "run refuses Unix datagram sockets, as syslog uses, and TCP Fast Open",
        "run refuses to connect, bind or listen on a socket that was made outside the run",
        "under run a duplicate of a UDP socket sends only with sendmsg or an address",
        "under run a refused process is not told why on its own stderr",
    };
    const char **next = found->limitations;
    for (size_t i = 0; !found->kernel.socket_access && i < COUNT(without_sockets); i++)
        *next++ = without_sockets[i];
    if (!found->kernel.socket_access && found->plan->modes & SIGNALS_UNSCOPED)
        *next++ = "run refuses O_ASYNC to a process that has several threads";
    if (found->kernel.loses_other_users)
        *next = "run refuses every call of a process that has changed user, as under su or apt-get";
}

static void explain_reads(struct diagnosis *found)
{
    struct text note = TEXT_OVER(found->read_note);
    struct verdict obstacle = {.rule = found->plan->grants.read_obstacle};
    if (obstacle.rule)
        text_add_reason(&note, &found->launch.policy, &obstacle);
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
        printf("\nUnder run the broker makes each open, which is slower, because Landlock cannot "
               "say\n  %s\n",
               found->read_note);
    if (found->limitations[0])
        puts("\nLimits here, which --cap-add SYS_PTRACE lifts in Docker:");
    for (const char *const *each = found->limitations; *each; each++)
        printf("  %s\n", *each);
    fputs(found->can_run ? "\nrun can enforce all of " : "\nrun would refuse to start with ",
          stdout);
    print_visible(stdout, found->launch.policy.sources[0]);
    puts(found->can_run ? " here." : " here, unless given --best-effort.");
    for (size_t i = 0; i < found->plan->gap_count; i++) {
        fputs("  ", stdout);
        print_visible(stdout, found->plan->gaps[i]);
        putchar('\n');
    }
}

static void write_rows(struct json *json, const struct diagnosis *found)
{
    json_begin_array(json, "features");
    for (const struct feature *row = found->features; row->name; row++) {
        json_begin_object(json, NULL);
        json_string(json, "name", row->name);
        json_boolean(json, "present", row->present);
        json_string(json, "note", row->note);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "rules");
    for (const struct coverage *row = found->coverage; row->rule; row++) {
        json_begin_object(json, NULL);
        json_string(json, "rule", row->rule);
        json_string(json, "shim", row->shim);
        json_string(json, "check", row->check);
        json_string(json, "run", row->run);
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_as_json(const struct diagnosis *found)
{
    struct json json = json_document_on(stdout);
    json_boolean(&json, "can_check", found->can_check);
    json_boolean(&json, "can_run", found->can_run);
    json_number(&json, "landlock_abi", found->kernel.landlock_abi);
    json_string(&json, "kernel", found->system.release);
    json_string(&json, "reads_trapped_by", found->read_note[0] ? found->read_note : NULL);
    json_begin_array(&json, "gaps");
    for (size_t i = 0; i < found->plan->gap_count; i++)
        json_string(&json, NULL, found->plan->gaps[i]);
    json_end_array(&json);
    json_begin_array(&json, "limitations");
    for (const char *const *each = found->limitations; *each; each++)
        json_string(&json, NULL, *each);
    json_end_array(&json);
    write_rows(&json, found);
    json_end_document(&json);
}

static int doctor_main(struct invocation *invocation)
{
    static struct diagnosis found;
    if (invocation->operand_count > 0)
        return usage_error(invocation->command, "doctor takes only options");
    if (!load_for_inspection(&found.launch, &invocation->config, &invocation->arena))
        return STATUS_OWN_FAILURE;
    uname(&found.system);
    found.launch.layer = LAYER_RUN;
    found.kernel = kernel_detect(&invocation->config);
    found.plan = plan_for(&found.launch, &found.kernel, &invocation->arena);
    found.cgroup = cgroup_find(&invocation->arena).home != NULL;
    found.listener_error = kernel_try_listener();
    found.can_check = !found.listener_error && found.kernel.memory_access;
    found.can_run = found.can_check && found.plan->gap_count == 0;
    list_features(&found);
    list_coverage(&found);
    list_limitations(&found);
    explain_reads(&found);
    (invocation->config.json ? print_as_json : print_as_text)(&found);
    return found.can_run ? 0 : 1;
}

const struct command command_doctor = {
    .name = "doctor",
    .details = "Tries the kernel's features, and shows how each layer would enforce the policy.\n"
               "The exit status is 0 if `run` can enforce all of it here, and 1 if not.\n\n"
               "Examples:\n"
               "  agentguard doctor\n"
               "  agentguard doctor --policy ci.ini --landlock-abi 2\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {LANDLOCK_ABI_FLAG},
    .main = doctor_main,
};
