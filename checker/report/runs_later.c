#include "report/runs_later.h"

#include "engine/glob.h"
#include "engine/text.h"

enum { MOST_NAMES = 24 };

/* A name matches from the start of any component, and covers what lies beneath it. */
static const struct {
    const char *kind;
    const char *names[MOST_NAMES];
    bool in_dependencies; /* false: an installed package is full of these */
} kinds[] = {
    {"git hook",
     {".git/hooks/*", ".git/modules/*/hooks/*", ".husky", ".githooks", ".pre-commit-config.yaml",
      "lefthook.yml"},
     true},
    {"git settings",
     {".git/config", ".git/modules/*/config", ".git/*config.worktree", ".git/*commondir",
      ".gitconfig", ".config/git", ".gitmodules"},
     true},
    {"shell start-up file",
     {".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
      ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".config/fish", ".envrc", "etc/profile",
      "etc/profile.d", "etc/bash.bashrc"},
     true},
    {"login or service settings",
     {".ssh", ".config/autostart", ".config/systemd", "etc/systemd", "etc/cron*", "var/spool/cron",
      "etc/ld.so.preload"},
     true},
    {"program on the PATH", {".local/bin", ".cargo/bin", "usr/local/bin"}, true},
    {"agentguard policy", {".config/agentguard", "etc/agentguard"}, true},
    {"Python start-up file", {"site-packages/*.pth", "sitecustomize.py", "usercustomize.py"}, true},
    {"agent or editor settings",
     {".vscode", ".idea", ".cursor", ".codex", ".gemini", ".claude", ".mcp.json", ".aider.conf.yml",
      ".vimrc", ".config/nvim", ".config/Code", ".devcontainer"},
     false},
    {"CI workflow",
     {".github/workflows", ".github/actions", ".gitlab-ci.yml", ".circleci", ".travis.yml",
      ".buildkite", "Jenkinsfile", "azure-pipelines.yml"},
     false},
    {"build script",
     {"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "configure",
      "justfile", "Rakefile", "Dockerfile", "build.rs", "build.gradle", "build.gradle.kts",
      "gradlew", "setup.py", "conftest.py", "tox.ini"},
     false},
    {"package manifest",
     {"package.json", ".npmrc", ".yarnrc.yml", "pyproject.toml", "Cargo.toml", ".cargo/config*",
      "Gemfile", "pom.xml"},
     false},
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

static bool name_matches(const char *name, const char *path, bool moved)
{
    if (moved && name[0] == '.' && path_within(name, path))
        return true;
    size_t literal = strcspn(name, "*");
    if (strncmp(name, path, literal) != 0)
        return false;
    if (name[literal])
        return glob_match_string(name + literal, path + literal);
    return path[literal] == '\0' || path[literal] == '/';
}

/* The first two bytes rule out nearly every component, which matters at a million paths. */
static bool may_begin_a_name(const char *component)
{
    static bool begins[UINT8_MAX + 1][UINT8_MAX + 1], ready;
    for (size_t i = 0; !ready && i < KIND_COUNT; i++)
        for (const char *const *name = kinds[i].names; *name; name++)
            begins[(uint8_t)(*name)[0]][(uint8_t)(*name)[1]] = true;
    ready = true;
    return component[0] && begins[(uint8_t)component[0]][(uint8_t)component[1]];
}

static const char *kind_at(const char *component, bool is_dependency, bool moved)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (is_dependency && !kinds[i].in_dependencies)
            continue;
        for (const char *const *name = kinds[i].names; *name; name++)
            if (**name == *component && name_matches(*name, component, moved))
                return kinds[i].kind;
    }
    return NULL;
}

const char *runs_later_as(const char *path, bool moved)
{
    if (ends_with(path, ".sample") && strstr(path, "/hooks/"))
        return NULL;
    bool is_dependency = strstr(path, "/node_modules/") || strstr(path, "/site-packages/");
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        const char *kind =
            may_begin_a_name(slash + 1) ? kind_at(slash + 1, is_dependency, moved) : NULL;
        if (kind)
            return kind;
    }
    return NULL;
}
