/*
 * The report as JSON, for scripts and for the page. docs/log.md describes it. For a writer that
 * is `in_html`, lists are bounded and strings are ready to show.
 */
#pragma once

#include "base/json.h"
#include "tools/report/report.h"

void write_report_json(struct json *json, const struct report *report);

/* Text from a log. The second adds nothing for an empty value. */
void report_json_text(struct json *json, const char *key, const char *value);
void report_json_field(struct json *json, const char *key, const char *value);
