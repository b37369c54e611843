"""KenLM's binaries, `build_binary` and `query`, against KenLM's own programs."""

import re

import pytest

from arpa_variants import without
from harness import CORPORA, quote, run
from harness.kenlm_tools import arpa_counts, our_perplexity, query_perplexity

PROBING = ["probing", "-v -p 1.1 probing"]
TRIES = ["trie", "-q 8 trie", "-a 22 trie", "-a 255 -q 10 -b 5 trie", "-v -a 3 trie"]
MODELS = ["whole", "pruned", "bigram", "without_unk", "without_markers"]
ODD_LINES = (
    b"\n\n \t\n<s> The jury said </s>\nof <s> The </s> The <unk> <s>\n"
    b"caf\xe9 \xff\xfe a\0b of\x0bthe\x0cman\r\n\xef\xbb\xbfThe " + b"long" * 30 + b"\n"
)


@pytest.fixture(scope="module")
def folder(arpa_variants):
    """Holds `text`, and each model as ARPA."""
    (arpa_variants / "text").write_bytes((CORPORA / "brown.test").read_bytes() + ODD_LINES)
    return arpa_variants


def build_both(flags, model, folder):
    for program, name in [("build_binary", "theirs.bin"), ("tallygram build_binary", "ours.bin")]:
        run(f"{program} -S 100M -s -u -7.5 {flags} {model}.arpa {name}", folder)


def assert_same_output(theirs, ours, folder):
    run(f"{theirs} <text >theirs.out && {ours} <text >ours.out && cmp theirs.out ours.out", folder)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("flags", PROBING + TRIES)
def test_each_program_answers_alike_from_the_binaries_of_both(folder, model, flags):
    build_both(flags, model, folder)
    assert_same_output("query theirs.bin", "tallygram query theirs.bin", folder)
    assert_same_output("query -n theirs.bin", "tallygram query -n theirs.bin", folder)
    assert_same_output("query theirs.bin", "query ours.bin", folder)


@pytest.mark.parametrize("model", ["whole", "pruned", "bigram"])
@pytest.mark.parametrize("flags", TRIES)
def test_tries_have_the_same_bytes(folder, model, flags):
    build_both(flags, model, folder)
    run("cmp theirs.bin ours.bin", folder)


@pytest.mark.parametrize("flags", ["probing", "trie"])
def test_gaps_are_filled_as_kenlm_fills_them(folder, flags):
    def scores(command):
        rows = re.findall(
            r"=(\d+ \d+) (\S+)\t", run(f"{command} <text | tr -d '\\200-\\377'", folder).stdout
        )
        return [match for match, _ in rows], [float(prob) for _, prob in rows]

    build_both(flags, "with_gaps", folder)
    assert_same_output("query theirs.bin", "tallygram query theirs.bin", folder)
    pairs = [("query theirs.bin", "query ours.bin")]
    for theirs, ours in [*pairs, ("query with_gaps.arpa", "tallygram query with_gaps.arpa")]:
        (matches, probs), (our_matches, our_probs) = scores(theirs), scores(ours)
        assert our_matches == matches
        assert our_probs == pytest.approx(probs, abs=1e-5)


@pytest.mark.parametrize("model", ["whole", "pruned", "without_unk"])
@pytest.mark.parametrize(
    "flags", ["", "-n", "-v sentence", "-b -l lazy -v word -v summary", "-v word -v 1"]
)
def test_query_on_arpa(folder, model, flags):
    assert_same_output(
        f"query {flags} {model}.arpa", f"tallygram query {flags} {model}.arpa", folder
    )


def test_rest_costs_are_read_past(folder):
    train = quote(CORPORA / "brown.train")
    run(f"head -n 8000 {train} | lmplz -o 3 -S 100M -T . >trigram.arpa", folder)
    unigrams = without((folder / "bigram.arpa").read_text(), lambda words: len(words) > 1)
    unigrams = re.sub(r"ngram 2=0\n|\\2-grams:\n|\t\S+(?=\n)", "", unigrams)
    (folder / "unigram.arpa").write_text(unigrams)
    run("build_binary -r 'unigram.arpa bigram.arpa' trigram.arpa rest.bin", folder)
    assert_same_output("query rest.bin", "tallygram query rest.bin", folder)


@pytest.mark.parametrize("flags", ["trie", "-a 22 -q 8 trie"])
def test_a_trie_converts_to_the_same_model(folder, flags):
    test = CORPORA / "brown.test"
    run(f"build_binary -S 100M {flags} pruned.arpa theirs.bin", folder)
    run("tallygram lm convert theirs.bin -o back.arpa", folder)
    run("tallygram lm convert theirs.bin -o back.tgm", folder)
    run("tallygram build_binary theirs.bin back.bin", folder)
    assert arpa_counts(folder / "back.arpa") == arpa_counts(folder / "pruned.arpa")
    names = ["theirs.bin", "back.arpa", "back.bin"]
    summaries = [run(f"query -v summary {name} <{quote(test)}", folder) for name in names]
    assert len({summary.stdout for summary in summaries}) == 1
    for name in ["theirs.bin", "back.tgm"]:
        expected = pytest.approx(query_perplexity(summaries[0]), rel=1e-6)
        assert our_perplexity(name, test, folder) == expected


@pytest.mark.parametrize("flags", ["", "-p 2 -q 5 -b 4 -a 7"])
def test_the_estimate_of_sizes(folder, flags):
    theirs = run(f"build_binary {flags} whole.arpa", folder)
    assert run(f"tallygram build_binary {flags} whole.arpa", folder).stderr == theirs.stderr
