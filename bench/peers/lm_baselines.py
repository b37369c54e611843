"""What people write for want of a tool: each function is a command, in the peers' environment.

usage: lm_baselines.py FUNCTION ARGUMENT...
"""

import gzip
import heapq
import json
import math
import multiprocessing
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import kenlm

from peers.python_filter import by_whitespace


def lines_of(path: str | Path) -> list[str]:
    return Path(path).read_bytes().decode().split("\n")[:-1]


def unigrams(arpa: str) -> Iterator[str]:
    with open(arpa, encoding="utf-8", newline="\n") as lines:
        for line in lines:
            if line == "\\2-grams:\n":
                return
            if "\t" in line:
                yield line.split("\t")[1].rstrip("\n")


def vocabulary(arpa: str) -> None:
    print("\n".join(unigrams(arpa)))


def next_tokens(binary: str, word_list: str, context: str) -> None:
    """Scores every word after the context."""
    model, state, after = kenlm.Model(binary), kenlm.State(), kenlm.State()
    model.BeginSentenceWrite(state)
    for word in context.split():
        model.BaseScore(state, word, after)
        state, after = after, state
    words = (word for word in lines_of(word_list) if word != "<s>")
    print(json.dumps(heapq.nlargest(10, (10 ** model.BaseScore(state, w, after) for w in words))))


def sample(arpa: str, count: str) -> None:
    """Draws from a trigram's lists of successors, and again if a longer context has the word."""
    listed: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for line in lines_of(arpa):
        if "\t" in line:
            prob, ngram, *_ = line.split("\t")
            *context, word = ngram.split(" ")
            listed[tuple(context)][word] = 10 ** float(prob)
    tables: dict[tuple[str, ...], tuple[list[str], list[float]]] = {}

    def draw(context: tuple[str, ...]) -> str:
        if context not in tables:
            tables[context] = list(listed[context]), list(accumulate(listed[context].values()))
        words, sums = tables[context]
        if not context or (sums and random.random() < sums[-1]):
            return random.choices(words, cum_weights=sums)[0]
        while (word := draw(context[1:])) in listed[context]:
            pass
        return word

    random.seed(1)
    for _ in range(int(count)):
        sentence = ["<s>"]
        while (word := draw(tuple(sentence[-2:]))) != "</s>":
            sentence += [word] * (word != "<unk>")
        print(*sentence[1:])


def label_half(text: str, labels: tuple[str, ...], half: int) -> list[str]:
    """Models of characters share their probability of `<unk>` as tallygram's do."""
    known = [set(unigrams(f"{label}.arpa")) for label in labels]
    shares = [-math.log10(len(set().union(*known)) - len(own) + 1) for own in known]
    models = [kenlm.Model(f"{label}.bin") for label in labels]
    lines, best = lines_of(text), []
    for line in lines[half * len(lines) // 2 : (half + 1) * len(lines) // 2]:
        symbols = line.replace(" ", "▁")
        spaced, distinct = " ".join(symbols), set(symbols)
        scores = [
            model.score(spaced) + share * sum(map(symbols.count, distinct - own))
            for model, own, share in zip(models, known, shares, strict=True)
        ]
        best.append(labels[scores.index(max(scores))])
    return best


def classify(text: str, *labels: str) -> None:
    with multiprocessing.Pool(2) as pool:
        for half in pool.map(partial(label_half, text, labels), range(2)):
            print("\n".join(half))


def score_shard(binary: str, shard: Path) -> list[float]:
    perplexity = by_whitespace(binary)
    with gzip.open(shard) as lines:
        return [perplexity(json.loads(line)["text"]) for line in lines]


def write_shard(output: Path, most: float, shard: Path, scores: list[float]) -> None:
    with gzip.open(shard) as lines, gzip.open(output / shard.name, "wb", 1) as kept:
        kept.writelines(line for line, score in zip(lines, scores, strict=True) if score <= most)


def keep(binary: str, share: str, crawl: str, output: str) -> None:
    """Keeps a share of a folder of gzipped shards, and prints the cut."""
    shards = sorted(Path(crawl).iterdir())
    Path(output).mkdir()
    with multiprocessing.Pool(2) as pool:
        scores = pool.map(partial(score_shard, binary), shards)
        ranked = sorted(score for shard in scores for score in shard)
        most = ranked[round(float(share) * len(ranked)) - 1]
        pool.starmap(partial(write_shard, Path(output), most), zip(shards, scores, strict=True))
    print(most)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
