/* The report as JSON, for scripts and for the page. docs/report.md describes it. */
#pragma once

#include "report/report.h"

struct json {
    FILE *stream;
    bool for_page; /* lists are bounded; strings are ready to show, and safe within <script> */
};

void write_report_json(const struct json *json, const struct report *report);

void json_string(const struct json *json, const char *string);

/* `,"key":"value"`, or nothing for an empty value. */
void json_field(const struct json *json, const char *key, const char *value);
