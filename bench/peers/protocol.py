"""What every peer does: it takes a problem's name, and prints a line of JSON for each timing."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

from peers.problem import NAMES

Result = dict[str, Any]
T = TypeVar("T")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("problem", help=NAMES)
    parser.add_argument("--repeats", type=int, default=1, help="timings; 0 makes one for each line of standard input")
    return parser


def timed(work: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    result = work()
    return result, time.perf_counter() - began


def serve(arguments: argparse.Namespace, measure: Callable[[], Result]) -> None:
    for _ in range(arguments.repeats) if arguments.repeats else sys.stdin:
        print(json.dumps(measure()), flush=True)
