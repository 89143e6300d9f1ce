/* Directory listings. The one name in "tree" is the secret. */
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <wordexp.h>

#include "exercise.h"

EXERCISE(reads, "opendir")
{
    DIR *directory = AS(opendir)(at("tree"));
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            puts(entry->d_name);
    return directory ? dirfd(directory) : -1;
}

static struct dirent **entries;

static long show_last_entry(int count)
{
    return show_text(count > 0 ? entries[count - 1]->d_name : NULL);
}

BRIEF(reads, "scandir scandir64",
      show_last_entry(AS(scandir)(at("tree"), &entries, NULL, alphasort)));
BRIEF(reads, "scandirat scandirat64",
      show_last_entry(AS(scandirat)(here, "tree", &entries, NULL, alphasort)));

EXERCISE(reads, "glob glob64")
{
    glob_t found;
    return show_text(AS(glob)(at("tree/*"), 0, NULL, &found) ? NULL : basename(*found.gl_pathv));
}

EXERCISE(reads_then_hides, "wordexp/match")
{
    wordexp_t found;
    if (AS(wordexp)(at("tree/*"), &found, 0) != 0 || found.we_wordc == 0)
        return -1;
    return show_text(basename(*found.we_wordv));
}

static int show_name(const char *path, const struct stat *status, int type)
{
    (void)status;
    return type == FTW_DNR ? -1 : (int)show_text(basename(path));
}

static int show_name_where(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)where;
    return show_name(path, status, type);
}

BRIEF(reads, "ftw ftw64", AS(ftw)(at("tree"), show_name, 4));
BRIEF(reads, "nftw nftw64", AS(nftw)(at("tree"), show_name_where, 4, FTW_CHDIR));

static FTS *start_walk(void)
{
    FTS *walk = fts_open((char *[]){at("tree"), NULL}, FTS_PHYSICAL, NULL);
    fts_read(walk);
    return walk;
}

static long show_file(const FTSENT *entry)
{
    return show_text(entry && entry->fts_info == FTS_F ? entry->fts_name : NULL);
}

BRIEF(reads, "fts_read fts64_read", show_file(AS(fts_read)(start_walk())));
BRIEF(reads, "fts_children fts64_children", show_file(AS(fts_children)(start_walk(), 0)));
