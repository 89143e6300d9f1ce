#pragma once

void try_descriptor_limits(void);
void try_locks(void);
void try_signals(void);

/* Runs `work` in four threads, each with a file name of its own, and sums what they return. */
long sum_over_threads(long (*work)(const char *name));

void write_file(const char *name, const char *text);
