/* Joining a multicast group sends a report and lets packets in, so the policy has a say. */
#pragma once

#include "notify/notification.h"

/* setsockopt, with one of the options that join. */
notification_handler multicast_join;
