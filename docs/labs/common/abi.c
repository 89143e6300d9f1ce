/* Prints which version of Landlock the kernel offers. */
#define _GNU_SOURCE 1
#include <err.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (abi < 0)
        err(1, "no Landlock");
    printf("Landlock ABI %ld\n", abi);
    return 0;
}
