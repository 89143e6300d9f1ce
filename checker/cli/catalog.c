#include "cli/catalog.h"

#include <string.h>

#include "base/sys.h"
#include "util/own_files.h"

const struct catalog_entry catalog[] = {
    {"run", TASK_WORK, NULL, "run a command with the policy enforced by the kernel"},
    {"watch", TASK_WORK, TOOLS_COMPANION, "follow and steer all your runs, from a second terminal"},
    {"allow", TASK_WORK, TOOLS_COMPANION,
     "add the policy lines that allow a request, in live runs too"},
    {"approve", TASK_WORK, TOOLS_COMPANION,
     "answer, from a second terminal, the questions that runs ask"},
    {"checkpoint", TASK_WORK, TOOLS_COMPANION, "begin a step of the live run, and name it"},
    {"pause", TASK_WORK, TOOLS_COMPANION, "hold the live run still, until you let it go on"},
    {"stop", TASK_WORK, TOOLS_COMPANION, "end the live run, and all that it started"},
    {"steps", TASK_REVIEW, TOOLS_COMPANION, "list the steps of a run, and what each changed"},
    {"diff", TASK_REVIEW, TOOLS_COMPANION, "show what a run changed, as a patch"},
    {"undo", TASK_REVIEW, TOOLS_COMPANION, "take back a run, or its last steps"},
    {"report", TASK_REVIEW, TOOLS_COMPANION,
     "show what needs attention, and the processes, files and hosts"},
    {"runs", TASK_REVIEW, TOOLS_COMPANION, "list the runs on record, this project's first"},
    {"init", TASK_POLICY, TOOLS_COMPANION, "look at a project, and write a starting policy for it"},
    {"why", TASK_POLICY, TOOLS_COMPANION,
     "show the verdict on a request, and the rule that decides it"},
    {"lint", TASK_POLICY, TOOLS_COMPANION,
     "find errors in a policy, and rules that are risky or do nothing"},
    {"profiles", TASK_POLICY, TOOLS_COMPANION, "list the profiles, or print one"},
    {"trust", TASK_POLICY, TOOLS_COMPANION,
     "accept the policy that a project shares in .agentguard.ini"},
    {"learn", TASK_POLICY, TOOLS_COMPANION,
     "write a policy from a command that you trust; confines nothing"},
    {"home", TASK_POLICY, TOOLS_COMPANION,
     "print the project's private home; empty it, list all, or prune"},
    {"doctor", TASK_POLICY, TOOLS_COMPANION,
     "show what this machine supports, and who enforces each rule"},
    {"demo", TASK_STUDY, DEMO_COMPANION,
     "watch one read get round the hooks, be caught, and be stopped"},
    {"shim", TASK_STUDY, NULL, "run a command with the hooks: stops mistakes, and is no boundary"},
    {"check", TASK_STUDY, NULL, "run a command with the hooks, and report the calls that escape"},
    {"probe", TASK_STUDY, DEMO_COMPANION,
     "test the three layers, or another sandbox, by what gets through"},
    {"lab", TASK_STUDY, DEMO_COMPANION,
     "lay out and grade the labs of a short course on sandboxes"},
};
const size_t catalog_count = COUNT(catalog);

const struct catalog_entry *catalog_find(const char *name)
{
    for (size_t i = 0; i < catalog_count; i++)
        if (strcmp(catalog[i].name, name) == 0)
            return &catalog[i];
    return NULL;
}
