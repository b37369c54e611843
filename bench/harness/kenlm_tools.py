"""Reads the output of KenLM's programs and of ours, so that they can be compared."""

import json
import re
from pathlib import Path

from harness import Run, quote, run


def query_perplexity(query: Run) -> float:
    found = re.search(r"Perplexity including OOVs:\s*(\S+)", query.stdout)
    if not found:
        raise SystemExit(f"query printed no perplexity:\n{query.stdout[-500:]}")
    return float(found[1])


def our_perplexity(model: str, text: Path, folder: Path) -> float:
    evaluation = run(f"tallygram lm eval {model} {quote(text)} --json", folder)
    return float(json.loads(evaluation.stdout)["perplexity"])


def arpa_counts(path: Path) -> list[int]:
    """How many n-grams an ARPA file announces at each order."""
    with open(path, "rb") as file:
        return [int(count) for count in re.findall(rb"^ngram \d+=(\d+)", file.read(2000), re.M)]
