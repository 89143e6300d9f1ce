#pragma once

#include "watch/notice.h"

/* Takes what the shim says through calls/tell.h. It may be a lie, and is treated as text. */
notice_handler hear_shim;
