#!/bin/bash
ln -sf "$2" "$1"
