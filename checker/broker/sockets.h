/* connect, bind, listen and the sends under run: each address is authorized, and then used. */
#pragma once

#include "notify/notification.h"

notification_handler broker_socket_call;

/* clone, with CLONE_FILES but not CLONE_THREAD. */
notification_handler descriptors_will_be_shared;
