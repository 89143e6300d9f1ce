#pragma once

#include "watch/notice.h"

/* The check layer: judges a call, records it, and lets it go on whatever the verdict. */
notice_handler observe;
