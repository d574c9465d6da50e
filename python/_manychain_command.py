"""Starts the `manychain` command that the wheel carries. It lies outside the package, so that NumPy is not imported."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "manychain", "manychain")
    os.execv(program, ["manychain", *sys.argv[1:]])
