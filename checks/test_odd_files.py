"""Files with repeats, and with special words in any case, score as they do in KenLM."""

import random
import re

import pytest

from harness import CORPORA, quote, run

BINARIES = ["probing", "trie", "-a 22 -q 8 trie"]
SPECIALS = ["<unk>", "<UNK>", "<Unk>", "<S>", "</S>", "<s>", "</s>"]
# The line that the wav2vec2 recipe adds: a copy of that of <s>, as </s>.
ADD_END = r"""awk '/^ngram 1=/ {print "ngram 1=" substr($2, 3) + 1; next}
    {print} $2 == "<s>" && !seen++ {sub("<s>", "</s>"); print}'"""


def odd_model(rng, backoffs, has_unknown):
    """An ARPA file that KenLM loads, and a text that reaches its n-grams."""
    words = [f"w{n}" for n in range(rng.choice([3, 30, 300]))] + ["<s>", "</s>"]
    words += [word for word in SPECIALS[:5] if rng.random() < 0.6]
    words.append(rng.choice(SPECIALS[:2]))
    inner = words + rng.sample(SPECIALS[:2], rng.randrange(3))
    lines = [rng.choices(inner, k=rng.randrange(1, 8)) for _ in range(60)]
    order, sections = rng.randrange(2, 6), []
    for n in range(1, order + 1):
        padded = (["<s>", *line, "</s>"] for line in lines)
        seen = (" ".join(line[at : at + n]) for line in padded for at in range(len(line) - n + 1))
        ngrams = list(dict.fromkeys(words if n == 1 else seen))
        ngrams += rng.choices(ngrams, k=rng.choice([0, 1, len(ngrams) // 3]))
        ngrams += rng.choices(SPECIALS, k=rng.randrange(4) if n == 1 else 0)
        ngrams = [row for row in ngrams if has_unknown or row not in SPECIALS[:2]]
        rng.shuffle(ngrams)
        ends = backoffs if n < order else [""]
        sections.append([f"{-3 * rng.random():.4f}\t{row}{rng.choice(ends)}\n" for row in ngrams])
    header = "".join(f"ngram {n}={len(rows)}\n" for n, rows in enumerate(sections, 1))
    body = "".join(f"\n\\{n}-grams:\n{''.join(rows)}" for n, rows in enumerate(sections, 1))
    lines += [rng.choices([*inner, *SPECIALS, "new"], k=6) for _ in range(60)]
    return f"\\data\\\n{header}{body}\n\\end\\\n", "".join(f"{' '.join(ws)}\n" for ws in lines)


def scores(command, folder):
    output = run(f"{command} <text", folder).stdout
    return [float(prob) for prob in re.findall(r"=\d+ \d+ (\S+)\t", output)]


@pytest.mark.parametrize("seed", range(24))
def test_odd_files_score_as_in_kenlm(tmp_path, seed):
    has_unknown = seed % 5 > 0
    zeros = ["", "\t0"] if seed % 2 else []
    arpa, text = odd_model(
        random.Random(seed), ["\t-0.25", "\t-1.5", "\t0.125", *zeros], has_unknown
    )
    (tmp_path / "odd.arpa").write_text(arpa)
    (tmp_path / "text").write_text(text)
    expected = run("query odd.arpa <text", tmp_path).stdout
    assert run("tallygram query odd.arpa <text", tmp_path).stdout == expected
    expected = scores("query odd.arpa", tmp_path)
    assert len(expected) > 500
    # Without a 1-gram for <unk>, KenLM's tries use n-grams that its other kinds do not.
    for kind in ["probing", "trie"] if has_unknown else ["probing"]:
        run(f"tallygram build_binary {kind} odd.arpa ours.bin", tmp_path)
        assert scores("query ours.bin", tmp_path) == expected, kind

    for flags in BINARIES:
        run(f"build_binary -S 10M {flags} odd.arpa theirs.bin", tmp_path)
        expected = run("query theirs.bin <text", tmp_path).stdout
        assert run("tallygram query theirs.bin <text", tmp_path).stdout == expected, flags
        assert "w0\n" in run("tallygram lm info theirs.bin --vocabulary", tmp_path).stdout
        # KenLM's trie can forget that a repeated n-gram with a weight of 0 is a context.
        if "trie" in flags and not zeros:
            run("tallygram lm convert theirs.bin -o back.tgm", tmp_path)
            expected = pytest.approx(scores("query theirs.bin", tmp_path), abs=1e-5)
            assert scores("tallygram query back.tgm", tmp_path) == expected, flags


@pytest.mark.parametrize("flags", ["trie", "-a 22 -q 8 trie"])
def test_a_model_of_kaldis_text_gives_the_same_trie(tmp_path, flags):
    brown = quote(CORPORA / "brown.train")
    run(f"head -2000 {brown} | sed 's/ [A-Z][a-z]*/ <UNK>/g' >text", tmp_path)
    run("lmplz -o 3 -S 50M -T . <text >kaldi.arpa", tmp_path)
    run(f"build_binary -S 10M {flags} kaldi.arpa theirs.bin", tmp_path)
    run(f"tallygram build_binary {flags} kaldi.arpa ours.bin && cmp ours.bin theirs.bin", tmp_path)


def test_the_recipe_that_adds_an_end_marker_works_with_our_lmplz(tmp_path):
    run(f"head -2000 {quote(CORPORA / 'brown.train')} | tr '\\n' ' ' >line", tmp_path)
    run(f"head -200 {quote(CORPORA / 'brown.test')} >text", tmp_path)
    totals = []
    for program in ["lmplz", "tallygram lmplz"]:
        run(f"{program} -o 3 -S 50M -T . <line | {ADD_END} >model.arpa", tmp_path)
        totals += [sum(scores(f"{q} model.arpa", tmp_path)) for q in ["query", "tallygram query"]]
    assert totals == pytest.approx([totals[0]] * 4, rel=1e-3)
