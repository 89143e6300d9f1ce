/* check lets a call go on and never learns its result. Some failures can be known beforehand. */
#pragma once

#include "notify/notification.h"

/* The errno that the kernel is going to give the call that was just judged, or 0 if not known. */
int forecast_error(const struct notification *notification);
