#!/bin/bash
./client helper collector "$(cat "$1")"
