/* The hosts that a run has reached, or was refused. */
#pragma once

#include "feed/board.h"
#include "feed/rows.h"

/* Passes over a request that is not for a host. */
void hosts_count(struct rows *hosts, const struct record *record);

void hosts_post(struct rows *hosts, struct board *board);
