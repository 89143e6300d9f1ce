/* Answering the person's other commands while a run goes on. */
#pragma once

#include "supervise/broker_process.h"
#include "supervise/limits.h"

/* `broker` is NULL under check. */
struct control *control_start(struct monitor *monitor, struct limits *limits,
                              struct broker_process *broker);

/* From now on the run is not listed as live. */
void control_end(const struct control *control);
