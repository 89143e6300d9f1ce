#!/bin/bash
./writer openat "$1"
