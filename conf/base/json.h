/* The one JSON writer. Into a `struct text` it is safe in a hook. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* Set either `text` or `stream`. */
struct json {
    struct text *text;
    FILE *stream;
    bool in_html;       /* `<` is escaped, so that nothing can end the enclosing <script> */
    bool follows_value; /* the next one needs a comma */
    bool breaks_line;   /* the next value starts a line */
};

/* Every `key` is a member's name, or NULL for an element of an array. */
void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* An object that starts with "v":1, and ends its line. */
void json_begin_document(struct json *json);
void json_end_document(struct json *json);

/* NULL gives null. Invalid UTF-8 becomes U+FFFD, and the result is then false. */
bool json_string(struct json *json, const char *key, const char *value);

/* NULL adds nothing. A value that is not UTF-8 also gets KEY_hex, with its exact bytes. */
void json_bytes(struct json *json, const char *key, const char *value);

/* An array, from a list that ends with NULL. */
void json_strings(struct json *json, const char *key, const char *const *values);

void json_number(struct json *json, const char *key, int64_t value);
void json_count(struct json *json, const char *key, uint64_t value);
void json_boolean(struct json *json, const char *key, bool value);
