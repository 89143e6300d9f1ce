/* Exit statuses that are agentguard's own. The last four follow timeout(1). */
#pragma once

enum {
    STATUS_BREACH = 99,
    STATUS_LIMIT = 124,
    STATUS_OWN_FAILURE = 125,
    STATUS_REFUSED = 126,
    STATUS_NOT_FOUND = 127,
};
