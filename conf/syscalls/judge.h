/* From a call to its requests and their verdicts. */
#pragma once

#include "git/content.h"
#include "path/resolve.h"
#include "syscalls/call.h"
#include "syscalls/finding.h"
#include "syscalls/program.h"

/* How a write that git would obey came to be allowed. A broker must then judge its own copy. */
enum vetting {
    VETTING_NONE,
    VETTING_NOT_NEEDED,   /* the content stays as it is, or goes */
    VETTING_REPLACEMENT,  /* a rename, whose source was harmless */
    VETTING_COMPLETION,   /* a mkdir that makes a repository, whose config was harmless */
    VETTING_NEW_CONTENT,  /* an open; the content has yet to be judged */
    VETTING_SAME_CONTENT, /* never enforced: the file must end as it was */
};

/* The caller sets the first two fields. The findings point into the rest. */
struct judgement {
    const struct policy *policy;
    const struct caller *caller;
    bool enforced; /* optional: by a broker, which may not trust a program for its name */

    size_t count;
    struct finding findings[2];
    enum vetting vetting;
    const struct rule *copy_rule; /* with EXDEV: the rule that calls for a copy, if one does */
    char objection[GIT_OBJECTION_SIZE];
    enum program_kind program; /* exec: of the file that will run in the end */
    struct endpoint endpoint;
    char endpoint_text[SOCKET_NAME_SIZE + 8];
    char host[HOST_NAME_SIZE];
    char interpreter[SHEBANG_SIZE];
    struct resolved_path paths[2]; /* exec: the program, and the last of any interpreters */
    struct resolve_space space;
    char socket_text[PATH_MAX + 8];
};

/*
 * These return 0, or the error that the call must fail with: the kernel's own, or EXDEV for a
 * directory that has to be copied. Such an error is no denial, and leaves no finding.
 */

/* Any call that is not the network's. Its paths, and exec's argv, must be readable here. */
int judge_file_call(struct judgement *judgement, const struct call *call);

/* How often an open is judged afresh because a symlink appeared before it was made. */
enum { MAX_RACES_LOST = 64 };

/* Opens what an open call was judged to mean. */
int judgement_open(const struct judgement *judgement, int flags, mode_t mode);

int judge_address(struct judgement *judgement, const void *address, size_t length,
                  enum address_use use);

/* `listen` on a socket of the calling process, which the kernel binds if nobody has. */
int judge_listen(struct judgement *judgement, int socket);

/* May this host name be looked up? */
void judge_lookup(struct judgement *judgement, const char *name);

/* The finding that decides the call, or NULL if every one allows it. */
const struct finding *judgement_objection(const struct judgement *judgement);

struct finding *judgement_add(struct judgement *judgement, enum action action,
                              const char *requested, const char *resolved, struct verdict verdict);

/* True when a descriptor that the process already holds is all that allows the request. */
bool verdict_rests_on_descriptor(const struct verdict *verdict);
