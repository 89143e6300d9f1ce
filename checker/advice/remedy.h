/* The lines that would make a policy allow a request. */
#pragma once

#include <stdio.h>

#include "advice/portable.h"
#include "advice/request.h"
#include "base/json.h"

enum { MAX_REMEDY_LINES = 6 };

/* No lines: it is allowed already, or no policy can allow it. */
struct remedy {
    size_t count;
    struct remedy_line {
        enum section section;
        const char *text; /* "read = !/work/.env", ready for the file */
    } lines[MAX_REMEDY_LINES];
};

struct remedy remedy_for(const struct policy *policy, const struct request *request,
                         struct arena *arena);

/* "[deny] read = !/a  and  [allow] read = /a" */
void print_remedy(FILE *stream, const struct remedy *remedy);

/* [{"section":"allow","line":"read = /a"}] */
void json_remedy(struct json *json, const char *key, const struct remedy *remedy);
