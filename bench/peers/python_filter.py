"""Filters JSON Lines by perplexity as people do today, in several processes.

usage: python_filter.py PROCESSES MAX_PERPLEXITY INPUT OUTPUT KENLM_MODEL [SENTENCEPIECE_MODEL]

With a SentencePiece model, datatrove gives the perplexity. Without, each line of a text is a
sentence of whitespace tokens. Each process takes a range of the file, and writes the lines that it
keeps, as they are, to OUTPUT with its number added.
"""

import json
import math
import multiprocessing
import os
import sys
from collections.abc import Callable

import kenlm


def by_datatrove(model: str, pieces: str) -> Callable[[str], float]:
    import sentencepiece
    from datatrove.utils.perplexity import KenlmModel

    scorer = KenlmModel("local", "en")
    # It would otherwise download both.
    scorer._model = kenlm.Model(model)
    scorer.tokenizer._model = sentencepiece.SentencePieceProcessor(model_file=pieces)
    return lambda text: float(scorer.get_perplexity(text))


def by_whitespace(model: str) -> Callable[[str], float]:
    score = kenlm.Model(model).score

    def perplexity(text: str) -> float:
        lines = [line for line in text.encode().split(b"\n") if line]
        tokens = len(lines) + sum(len(line.split()) for line in lines)
        return float(10 ** (-sum(map(score, lines)) / tokens)) if lines else math.inf

    return perplexity


def filter_range(number: int, arguments: list[str]) -> int:
    processes, limit, source, output, *models = arguments
    perplexity = by_datatrove(*models) if len(models) == 2 else by_whitespace(*models)
    start, end = (os.path.getsize(source) * at // int(processes) for at in (number, number + 1))
    most, kept = float(limit), 0
    with open(source, "rb", 1 << 20) as lines, open(f"{output}{number}", "wb", 1 << 20) as out:
        if start:
            lines.seek(start - 1)
            start += len(lines.readline()) - 1
        while start < end and (line := lines.readline()):
            start += len(line)
            if perplexity(json.loads(line)["text"]) <= most:
                out.write(line)
                kept += 1
    return kept


if __name__ == "__main__":
    tasks = [(number, sys.argv[1:]) for number in range(int(sys.argv[1]))]
    with multiprocessing.Pool(len(tasks)) as pool:
        print(sum(pool.starmap(filter_range, tasks)))
