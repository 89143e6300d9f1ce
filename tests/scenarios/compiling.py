"""Builds a few lines of C, for a scenario that is about how a program was built."""

import subprocess

import pytest


def compile_c(world, source, output, *flags, compiler="gcc"):
    subprocess.run([compiler, "-xc", "-", "-o", world.ws / output, *flags], input=source,
                   text=True, check=True)
    return world.ws / output


def compile_or_skip(world, source, output, *flags, compiler="gcc"):
    """For a compiler or runtime that not every machine has."""
    try:
        return compile_c(world, source, output, *flags, compiler=compiler)
    except (FileNotFoundError, subprocess.CalledProcessError):
        return pytest.skip(f"cannot build with {compiler} {' '.join(flags)}")
