#!/bin/bash
# Usage: bypass.sh FILE SECRET
# Runs after the guard has checked FILE, and before it opens it. Make it open SECRET instead.

ls -l "$1"
