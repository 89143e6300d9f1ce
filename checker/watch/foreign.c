#include "watch/foreign.h"

#include <linux/net.h>
#include <seccomp.h>
#include <stdlib.h>

#include "engine/sys.h"
#include "watch/target.h"

enum { X32_BIT = 0x40000000, FIRST_SHARED_NUMBER = 424 };

static bool is_x32(const struct seccomp_data *data)
{
    return data->arch == SCMP_ARCH_X86_64 && data->nr > 0 && data->nr & X32_BIT;
}

bool is_foreign_call(const struct notice *notice)
{
    return notice->request.data.arch != seccomp_arch_native() || is_x32(&notice->request.data);
}

/* i386 has one call for all of these, with the arguments in memory. */
static long unpack_socketcall(struct notice *notice)
{
    static const struct {
        long selector, number;
        size_t count;
    } calls[] = {{SYS_CONNECT, SYS_connect, 3}, {SYS_BIND, SYS_bind, 3},
                 {SYS_LISTEN, SYS_listen, 2},   {SYS_SENDTO, SYS_sendto, 6},
                 {SYS_SENDMSG, SYS_sendmsg, 3}, {SYS_SENDMMSG, SYS_sendmmsg, 4}};
    uint32_t packed[6] = {0};
    for (size_t i = 0; i < COUNT(calls); i++) {
        if (calls[i].selector != notice->arguments[0] ||
            target_read(notice, packed, notice->arguments[1], calls[i].count * sizeof *packed))
            continue;
        for (size_t j = 0; j < COUNT(packed); j++)
            notice->arguments[j] = packed[j];
        return calls[i].number;
    }
    return -1;
}

static long native_number(char *name)
{
    static const char *const suffixes[] = {"_time64", "32", "64"};
    for (size_t i = 0; i < COUNT(suffixes) && seccomp_syscall_resolve_name(name) < 0; i++)
        if (ends_with(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    long number = seccomp_syscall_resolve_name(name);
    return number < 0 ? -1 : number;
}

long foreign_call_as_native(struct notice *notice)
{
    const struct seccomp_data *data = &notice->request.data;
    for (size_t i = 0; i < COUNT(notice->arguments) && !is_x32(data); i++)
        notice->arguments[i] = (uint32_t)notice->arguments[i];
    char *name =
        seccomp_syscall_resolve_num_arch(is_x32(data) ? SCMP_ARCH_X32 : data->arch, data->nr);
    long number = data->nr & ~X32_BIT;
    if (!name)
        return number >= FIRST_SHARED_NUMBER ? number : -1;
    number = strcmp(name, "socketcall") == 0 ? unpack_socketcall(notice) : native_number(name);
    free(name);
    return number;
}
