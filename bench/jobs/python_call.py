"""Times a Python expression, and prints the median seconds of three and its value as JSON.

usage: python_call.py EXPRESSION [SUMMARY]

The summary, which is not timed, is an expression that makes the `value` small.
"""

import json
import statistics
import sys
import time
from pathlib import Path

# The package imports it on first use, which is no part of a call.
import numpy  # noqa: F401

import tallygram as tg

if __name__ == "__main__":
    names = {"tg": tg, "LM": tg.LanguageModel, "load": tg.LanguageModel.load, "Path": Path}
    times = []
    for number in range(3):
        names |= {"value": None, "number": number}
        start = time.perf_counter()
        names["value"] = eval(sys.argv[1], names)
        times.append(time.perf_counter() - start)
    print(json.dumps([statistics.median(times), eval((sys.argv[2:] or ["value"])[0], names)]))
