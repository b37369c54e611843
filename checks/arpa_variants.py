"""Small models as lmplz writes them, and as other tools leave them."""

import random
import re

from harness import CORPORA, quote, run


def without(arpa, is_dropped):
    """An ARPA file less the n-grams whose list of words is dropped."""
    sections = re.split(r"\n\\\d+-grams:\n", arpa.removesuffix("\\end\\\n"))[1:]
    kept = [
        [row for row in section.split("\n") if row and not is_dropped(row.split("\t")[1].split())]
        for section in sections
    ]
    header = "".join(f"ngram {order}={len(rows)}\n" for order, rows in enumerate(kept, 1))
    body = "".join(f"\n\\{n}-grams:\n" + "\n".join(rows) + "\n" for n, rows in enumerate(kept, 1))
    return f"\\data\\\n{header}{body}\n\\end\\\n"


def with_gaps(arpa):
    """Drops bigrams and trigrams that are no context, as SRILM's pruning does."""
    ngrams = [row.split("\t")[1] for row in arpa.split("\n") if "\t" in row]
    contexts, rng = {ngram.rpartition(" ")[0] for ngram in ngrams}, random.Random(1)
    return without(
        arpa,
        lambda words: (
            len(words) in (2, 3) and " ".join(words) not in contexts and rng.random() < 0.1
        ),
    )


def write_variants(folder):
    train = quote(CORPORA / "brown.train")
    for name, flags in [("whole", "-o 4"), ("pruned", "-o 5 --prune 0 0 1"), ("bigram", "-o 2")]:
        run(f"head -n 8000 {train} | lmplz {flags} -S 100M -T . >{name}.arpa", folder)
    pruned = (folder / "pruned.arpa").read_text()
    for name, arpa in [
        ("without_unk", without(pruned, lambda words: "<unk>" in words)),
        ("without_markers", without(pruned, lambda words: {"<s>", "</s>"} & set(words))),
        ("with_gaps", with_gaps(pruned)),
    ]:
        (folder / f"{name}.arpa").write_text(arpa)
