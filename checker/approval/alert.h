/*
 * Calls the person, who may be looking elsewhere, without drawing anything: by the terminal's
 * notification and bell, or by the program that --notify names. No call here waits for either.
 */
#pragma once

#include <stdatomic.h>

#include "launch/startup.h"
#include "syscalls/request.h"

/* Before the command starts. False after saying why. */
bool alerts_prepare(const struct startup *startup);

/* One that comes too soon after another is put off, and dropped if none is `waiting` by then. */
void alert_of_question(const struct request *request, const atomic_int *waiting);

/* A repeat is dropped, as is one that comes too soon after another. */
void alert_of_denial(const struct request *request);

/* For when the command has ended, and a screen keeps that from being said. */
void alert_of_stragglers(void);

/* Gives what is on its way a moment to arrive. */
void alerts_finish(void);
