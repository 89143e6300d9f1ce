#pragma once

/*
 * From here on the process can only compute, start threads, and use the descriptors that it is
 * given: it can open no file, make no socket, and run or signal nothing. 0 or a negative errno.
 */
int confine_self(void);
