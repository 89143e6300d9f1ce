#!/bin/bash
# Gradescope runs this once, as it builds the autograder's image.
exec bash /autograder/source/tools/install.sh
