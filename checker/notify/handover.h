/*
 * Giving a target a descriptor. In two steps, the supervisor's copy is closed before the target
 * runs. One step is much faster, but the copy then lingers, and would keep a lock past its close.
 */
#pragma once

#include "notify/notification.h"

struct handovers *handovers_new(struct arena *arena);

/* Installs and closes notification->handover's descriptor. Returns the reply that is still due. */
long handover_send(struct notification *notification);

/* For a call that locks a file: lets it go on once no copy of that file lingers. */
notification_handler handover_await_copies;

/* Round a stop of the supervisor, which would cut a one-step handover short and have it return 0.
 */
void handovers_pause(struct handovers *handovers);
void handovers_resume(struct handovers *handovers);
