/* The program named by --approver: the question on its stdin, the verdict in its exit status. */
#pragma once

#include "approval/inquiry.h"
#include "approval/outside_program.h"

enum choice approver_ask(const struct outside_program *approver, struct inquiry *inquiry);
