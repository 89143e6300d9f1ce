#pragma once

#include "notify/notification.h"

/* The check layer: judges a call, records it, and lets it go on whatever the verdict. */
notification_handler observe_notification;
