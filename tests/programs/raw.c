/*
 * Usage: raw CALL [, CALL]...     where CALL is [i386] NUMBER ARGUMENT...
 * Makes system calls without libc's help, and prints each result and output buffer on a line.
 * An argument is an integer, =HEX for a pointer to those bytes and a NUL, @N for the result of
 * call N, ?N for a buffer of N bytes, or [ ARGUMENT... ] for a pointer to an array of words.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SPACE = 1 << 20, MOST_CALLS = 8192, MOST_WORDS = 32 };

static char **word;
static unsigned char *space, *output;
static size_t output_size;
static long results[MOST_CALLS];

#ifdef __x86_64__
static long enter(long number, const long a[6])
{
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static long enter_i386(long number, const long a[6])
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(a[0]), "c"(a[1]), "d"(a[2]), "S"(a[3]), "D"(a[4])
                     : "r8", "r9", "r10", "r11", "memory");
    return (int)number;
}
#else
#define MAP_32BIT 0
static long enter(long number, const long a[6])
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a[0], x1 __asm__("x1") = a[1];
    register long x2 __asm__("x2") = a[2], x3 __asm__("x3") = a[3], x4 __asm__("x4") = a[4];
    register long x5 __asm__("x5") = a[5];
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static long enter_i386(long number, const long a[6])
{
    (void)number, (void)a;
    return -ENOSYS;
}
#endif

static unsigned char *take(size_t size)
{
    unsigned char *taken = space;
    space += (size / sizeof(long) + 1) * sizeof(long);
    return taken;
}

static long take_bytes(const char *hex)
{
    unsigned char *bytes = take(strlen(hex) / 2);
    for (size_t i = 0; hex[2 * i]; i++)
        bytes[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (long)bytes;
}

static void read_words(long words[MOST_WORDS], const char *end)
{
    for (size_t i = 0; *word && strcmp(*word++, end) != 0 && i < MOST_WORDS; i++) {
        const char *text = word[-1];
        if (*text == '[') {
            long *array = (long *)take(MOST_WORDS * sizeof(long));
            read_words(array, "]");
            words[i] = (long)array;
        } else if (*text == '?') {
            output_size = strtoul(text + 1, NULL, 10);
            output = take(output_size);
            words[i] = (long)output;
        } else if (*text == '@') {
            words[i] = results[strtoul(text + 1, NULL, 10) % MOST_CALLS];
        } else {
            words[i] = *text == '=' ? take_bytes(text + 1) : strtol(text, NULL, 10);
        }
    }
}

int main(int argc, char **argv)
{
    word = argv + (argc > 0);
    space =
        mmap(NULL, SPACE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    for (size_t i = 0; *word && i < MOST_CALLS; i++) {
        long call[MOST_WORDS] = {0};
        bool narrow = strcmp(*word, "i386") == 0;
        word += narrow;
        output_size = 0;
        read_words(call, ",");
        results[i] = (narrow ? enter_i386 : enter)(call[0], call + 1);
        printf("%ld ", results[i]);
        for (size_t j = 0; j < output_size; j++)
            printf("%02x", output[j]);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
