#pragma once

#include "notify/notification.h"

/* Takes what the shim says through syscalls/hook_message.h. It may be a lie, and is treated as
 * text. */
notification_handler receive_hook_message;
