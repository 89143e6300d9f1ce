/* The destination to offer for a denied connection, so that one line is enough. */
#pragma once

#include "advice/request.h"

/* As request_of, but a lookup gets the port that `program` is known for, and loopback one name. */
struct request request_to_offer(const struct finding *finding, const char *program,
                                struct arena *arena);
