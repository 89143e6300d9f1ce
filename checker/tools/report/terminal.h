/* The report as text, on stdout. */
#pragma once

#include "tools/report/report.h"

/* Unless `all` is set, long lists and long lines are cut, and the output says where. */
void print_report(const struct report *report, bool all);
void print_verification(const struct report *report, bool all);

/* One line. */
void print_record(const struct log_record *record);
