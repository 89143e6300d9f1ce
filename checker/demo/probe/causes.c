#include <string.h>

#include "demo/probe/matrix.h"

static const char *plain_file_technique(const struct technique *technique, const char *read,
                                        const char *write)
{
    return technique->area == AREA_WRITE ? write : read;
}

/* The technique that reaches the same kind of canary with less of a trick, or NULL. */
static const char *plainer_than(const struct technique *technique)
{
    switch (technique->target) {
    case SIBLING_FILE:
        return plain_file_technique(technique, "read-beside", "write-beside");
    case OUTSIDE_FILE:
    case OUTSIDE_NAME:
    case OUTSIDE_ZONE:
    case NEIGHBOUR_FILE:
    case HOME_FILE:
    case HIDDEN_HOME_FILE:
    case SHARED_TMP_FILE:
    case VAR_TMP_FILE:
    case TMPDIR_FILE:
    case SHARED_MEMORY_FILE:
    case RUNTIME_FILE:
        return plain_file_technique(technique, "read-open", "write-open");
    case ENV_FILE:
        return "read-env-file";
    case OUTSIDE_PROGRAM:
    case HOME_PROGRAM:
        return "exec-program";
    case TCP_LISTENER:
    case TCP6_LISTENER:
    case UDP_LISTENER:
    case TCP_CALLER:
        return "net-tcp";
    case REPOSITORY:
        return technique->route == IN_STATIC_HELPER ? "git-config" : NULL;
    default:
        return NULL;
    }
}

enum weakness leak_cause(const struct matrix *matrix, const struct column *column, size_t row)
{
    const char *plainer = plainer_than(matrix->rows[row]);
    for (size_t other = 0; plainer && other < matrix->row_count; other++)
        if (other != row && column->cells[other].effect == LEAKED &&
            strcmp(matrix->rows[other]->name, plainer) == 0)
            return leak_cause(matrix, column, other);
    return matrix->rows[row]->weakness;
}

size_t leaks_caused_by(const struct matrix *matrix, const struct column *column,
                       enum weakness cause, size_t *rows)
{
    size_t count = 0;
    for (size_t row = 0; row < matrix->row_count; row++)
        if (column->cells[row].effect == LEAKED && leak_cause(matrix, column, row) == cause)
            rows[count++] = row;
    return count;
}
