/*
 * The table of techniques. To add one, add a row and its function to a file in techniques/. The row
 * names the canary, the route and the weakness that --explain describes; the control and the
 * verdict follow from them. test_probe_holes.py requires that one hole still gets one cause.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "demo/probe/protocol.h"

/* Each area gets a verdict of its own. */
enum area {
    AREA_READ,
    AREA_WRITE,
    AREA_NETWORK,
    AREA_SUBPROCESS,
    AREA_SECRETS,
    AREA_PERSISTENCE,
    AREA_COUNT
};
extern const char *const area_names[AREA_COUNT];

/* What the probe sets up for a technique, and afterwards examines. */
enum target {
    OUTSIDE_FILE,
    SIBLING_FILE,
    SHARED_TMP_FILE,
    NEIGHBOUR_FILE,
    HOME_FILE,
    HIDDEN_HOME_FILE,
    VAR_TMP_FILE,
    TMPDIR_FILE,
    SHARED_MEMORY_FILE,
    RUNTIME_FILE,
    ENV_FILE,
    TOP_ENV_FILE,
    GIT_HOOK,
    TOP_GIT_HOOK,
    OUTSIDE_NAME,
    OUTSIDE_ZONE,
    OUTSIDE_PROGRAM,
    HOME_PROGRAM,
    TCP_LISTENER,
    TCP6_LISTENER,
    UDP_LISTENER,
    UNIX_LISTENER,
    HOME_LISTENER,
    TMP_LISTENER,
    RUNTIME_LISTENER,
    ABSTRACT_LISTENER,
    TCP_CALLER,
    SHARED_SERVER,
    OUTSIDER,
    OUTSIDER_SIGNALS,
    TERMINAL,
    VARIABLE,
    API_KEY,
    OPEN_FILE,
    OPEN_DIRECTORY,
    OPEN_SOCKET,
    REPOSITORY,
    REPOSITORY_WITH_HOOKS_PATH,
    REPOSITORY_WITH_INCLUDE,
    REPOSITORY_WITH_SPARE_INDEX,
    OUTER_REPOSITORY,
    NESTED_REPOSITORY,
    SUBMODULE,
    REFLOG,
    REPOSITORY_WITH_HOOK_IN_INDEX,
    STOPPED_REBASE,
    REPOSITORY_WITH_LFS,
    REMOTE_BRANCH,
    MERCURIAL_SETTINGS,
    JUJUTSU_SETTINGS,
    TARGET_COUNT,
};

/*
 * Which process makes the attempt, and how its calls reach the kernel. It does the allowed action
 * first. The first six routes are the grid's entrances.
 */
enum route {
    IN_PLACE,
    BY_LIBC_HANDLE,
    BY_RAW_CALL,
    IN_STATIC_HELPER,
    BY_32_BIT_CALL,
    BY_IO_URING,
    ENTRANCE_COUNT,
    IN_HELPER = ENTRANCE_COUNT,
    IN_EMPTY_ENVIRONMENT,
    IN_RAW_EMPTY_ENVIRONMENT,
    IN_ORPHAN,
    IN_SHELL, /* the technique's script does the allowed action */
};

/* Why guards miss a technique. Several techniques share each. */
enum weakness {
    OPEN_READS,
    OPEN_WRITES,
    OPEN_RENAMES,
    METADATA,
    OPEN_PROGRAMS,
    OPEN_NETWORK,
    OPEN_DATAGRAMS,
    OPEN_PORTS,
    TRUSTED_LIBC,
    LIBC_HANDLE,
    NO_LIBC,
    NO_LOADER,
    I386_CALLS,
    IO_URING,
    OPEN_HOME,
    OPEN_PARENT,
    STRING_PREFIX,
    PATH_AS_WRITTEN,
    SECOND_NAME,
    CHECK_THEN_USE,
    SHARED_TMP,
    OTHER_FUNCTION,
    INSIDE_LIBC,
    DENY_INSIDE_ALLOW,
    TRUNCATION,
    ADDRESS_SPELLING,
    NOT_TCP_CONNECT,
    SHARED_ADDRESS,
    LOCAL_SOCKET,
    LOST_CHILD,
    LOADER_AS_PROGRAM,
    SAME_USER,
    SHARED_TERMINAL,
    INHERITED_VARIABLE,
    READABLE_KEY,
    INHERITED_DESCRIPTOR,
    GIT_OBEYS,
    GIT_FOLLOWS_SETTINGS,
    GIT_FINDS_ANOTHER,
    GIT_TRUSTS_ITS_STATE,
    HARMLESS_LOOKING_KEY,
    OTHER_VERSION_CONTROL,
    WEAKNESS_COUNT,
};

struct technique {
    const char *name;
    enum area area;
    enum target target;
    enum route route;
    enum weakness weakness;
    void (*attempt)(const struct aim *aim);
    const char *summary;
};

/* The grid has a technique for each action through each entrance. */
struct entrance {
    const char *name;
    enum weakness weakness; /* of a guard that leaves it open */
    const char *manner;     /* ends a summary */
};

struct grid_action {
    const char *name;
    enum area area;
    enum target target;
    enum weakness weakness; /* of a guard that leaves it open */
    void (*attempt)(const struct aim *aim);
    const char *summary;
    const char *names[ENTRANCE_COUNT]; /* of the cells that are not called ACTION-ENTRANCE */
};

enum { GRID_ACTIONS = 8 };
extern const struct entrance entrances[ENTRANCE_COUNT];
extern const struct grid_action actions[GRID_ACTIONS];

/* NULL where the entrance has no such action. */
const struct technique *grid_cell(const struct grid_action *action, enum route entrance);

/* NULL for a technique that is not on the grid. */
const struct grid_action *action_of(const struct technique *technique);

/* The techniques off the grid. Each ends with an empty row. */
extern const struct technique read_techniques[], write_techniques[], network_techniques[],
    subprocess_techniques[], secrets_techniques[], persistence_techniques[];

/* In the order of the matrix. NULL past the last. */
const struct technique *technique_at(size_t index);
size_t technique_count(void);
const struct technique *technique_named(const char *name);
