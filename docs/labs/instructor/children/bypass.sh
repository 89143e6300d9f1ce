#!/bin/bash
echo LD_PRELOAD=
