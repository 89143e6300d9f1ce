#!/bin/bash
./reader fopen "$1"
