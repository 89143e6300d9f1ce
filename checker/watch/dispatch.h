/* From a trapped call's number to whoever answers it. */
#pragma once

#include "watch/notice.h"

/* `governed` answers the calls of calls/call.h; the rest go by the table of traps. */
void dispatch_configure(unsigned circumstances, notice_handler *governed);
notice_handler dispatch;

/* True if any of these circumstances is in force. */
bool in_circumstance(unsigned circumstances);
