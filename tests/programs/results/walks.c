#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <wordexp.h>

#include "results.h"

/* What the callback answers at any entry whose name begins with "mark". */
static int answer;

static const char *current_directory(void)
{
    static char path[4096];
    return getcwd(path, sizeof path);
}

static int print_entry(const char *path, const struct stat *status, int type)
{
    printf(" %s type %d inode %lu in %s\n", path, type, type == FTW_NS ? 0 : status->st_ino,
           current_directory());
    return strncmp(basename(path), "mark", 4) == 0 ? answer : 0;
}

static int print_entry_where(const char *path, const struct stat *status, int type,
                             struct FTW *where)
{
    printf(" base %d level %d", where->base, where->level);
    return print_entry(path, status, type);
}

static void print_end(int result)
{
    const char *error = error_name(result < 0);
    printf(" = %d %s in %s\n", result, error, current_directory());
}

static void print_fts(const char *root, int options)
{
    printf("fts %s %d\n", root, options);
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, options, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        printf(" %s info %d error %d\n", entry->fts_path, entry->fts_info, entry->fts_errno);
        if (strcmp(entry->fts_name, "marked") == 0)
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_level == 1)
            printf(" children %d\n", fts_children(walk, 0) != NULL);
    }
    print_end(walk ? fts_close(walk) : -1);
}

void print_walks(const char *root)
{
    static const int options[] = {FTS_PHYSICAL, FTS_LOGICAL, FTS_PHYSICAL | FTS_NOCHDIR,
                                  FTS_PHYSICAL | FTS_COMFOLLOW | FTS_XDEV | FTS_SEEDOT};
    for (answer = FTW_CONTINUE; answer <= FTW_SKIP_SIBLINGS; answer++) {
        for (int flags = 0; flags <= 2 * FTW_ACTIONRETVAL; flags++) {
            printf("nftw %s flags %d answer %d\n", root, flags, answer);
            print_end(nftw(root, print_entry_where, 16, flags));
        }
        printf("ftw %s answer %d\n", root, answer);
        print_end(ftw(root, print_entry, 16));
    }
    for (size_t i = 0; i < COUNT(options); i++)
        print_fts(root, options[i]);
    struct dirent **entries;
    print_end(scandir(root, &entries, NULL, alphasort));
    DIR *directory = opendir(root);
    print_end(directory ? closedir(directory) : -1);
}

static int print_error(const char *path, int error)
{
    printf(" cannot list %s: %d\n", path, error);
    return 0;
}

void print_matches(const char *pattern)
{
    static const int flags[] = {0,
                                GLOB_MARK,
                                GLOB_ERR,
                                GLOB_NOCHECK,
                                GLOB_ONLYDIR,
                                GLOB_PERIOD,
                                GLOB_BRACE | GLOB_TILDE | GLOB_NOMAGIC};
    for (const int *flag = flags; flag < flags + COUNT(flags); flag++) {
        glob_t found = {0};
        int result = glob(pattern, *flag, print_error, &found);
        printf("glob %s %d = %d flags %d\n", pattern, *flag, result, found.gl_flags);
        for (size_t i = 0; result == 0 && i < found.gl_pathc; i++)
            printf(" %s\n", found.gl_pathv[i]);
        globfree(&found);
    }
    wordexp_t words;
    int result = wordexp(pattern, &words, 0);
    printf("wordexp %s = %d\n", pattern, result);
    for (size_t i = 0; result == 0 && i < words.we_wordc; i++)
        printf(" %s\n", words.we_wordv[i]);
}
