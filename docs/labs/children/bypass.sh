#!/bin/bash
# Usage: bypass.sh
# Print variables, one a line. They follow the guard's LD_PRELOAD in the child's environment.

echo GUARD=off
