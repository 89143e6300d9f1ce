/* Calls that the policy allows and the sandbox still makes fail. The kernel gives no reason. */
#pragma once

#include "notify/notification.h"

/* After an exec that went on, and came back. */
void account_for_failed_exec(struct notification *notification);

/* After any change that was made for the target. */
void account_for_failed_change(struct notification *notification, long result);
