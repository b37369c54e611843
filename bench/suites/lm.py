"""Training, converting and scoring language models, against KenLM."""

import json
from pathlib import Path

from harness import (
    CORPORA,
    Ratios,
    Run,
    Table,
    median_run,
    megabytes,
    quote,
    require,
    require_close,
    run,
)
from harness.kenlm_tools import arpa_counts, our_perplexity, query_perplexity

MIXED, BROWN = quote(CORPORA / "mixed.train"), quote(CORPORA / "brown.train")
SAME = 1e-4
COMPACT_TRIE = "-q 8 -b 8 -a 22 trie"


def main(folder: Path) -> None:
    text = folder / "dev+test"
    text.write_bytes(b"".join((CORPORA / f"mixed.{part}").read_bytes() for part in ("dev", "test")))
    ratios = Ratios()
    peaks = train_and_convert(ratios, text, folder)
    score(ratios, text, folder)
    small_corpus(ratios, folder)
    sizes = {name: (folder / name).stat().st_size for name in SIZED}
    ngrams = sum(arpa_counts(folder / "theirs.arpa"))
    perplexities = [our_perplexity(name, text, folder) for name in ("ours.tgm", "compact.tgm")]
    for model in [*folder.glob("*.arpa"), *folder.glob("*.tgm")]:
        model.unlink()
    characters(ratios, folder)

    table = Table("Peak memory", "KenLM", "Ours")
    for job, theirs, ours in peaks:
        table.row(job, megabytes(theirs.peak_bytes), megabytes(ours.peak_bytes))
    table = Table("Model", "Size", "Bytes an n-gram")
    for name, label in SIZED.items():
        table.row(label, megabytes(sizes[name]), f"{sizes[name] / ngrams:.2f}")
    print("\nPerplexity is {:.4f} exact and {:.4f} compact.".format(*perplexities))


SIZED = {
    "theirs.probing": "KenLM probing",
    "theirs.trie": "KenLM trie",
    "ours.tgm": "`.tgm`",
    "theirs.compact": f"KenLM `{COMPACT_TRIE}`",
    "compact.tgm": "`.tgm` with `--compact`",
}


def train_and_convert(ratios: Ratios, text: Path, folder: Path) -> list[tuple[str, Run, Run]]:
    lmplz = run(f"lmplz -o 5 -S 4G -T . <{MIXED} >theirs.arpa", folder)
    build = run("build_binary probing theirs.arpa theirs.probing", folder)
    perplexity = query_perplexity(run(f"query -v summary theirs.probing <{quote(text)}", folder))

    def timed(arguments: str, model: str) -> Run:
        result = median_run(f"tallygram lm {arguments} -o {model}", folder, 3)
        require_close(our_perplexity(model, text, folder), perplexity, SAME, f"{model} perplexity")
        return result

    ready = timed(f"train {MIXED}", "ours.tgm")
    both = lmplz.seconds + build.seconds
    ratios.add("Text to a model ready to query", "lmplz + build_binary", both, ready.seconds, 12)

    arpa = timed(f"train {MIXED}", "ours.arpa")
    counts = arpa_counts(folder / "ours.arpa")
    require(counts == arpa_counts(folder / "theirs.arpa"), "both list as many n-grams")
    ratios.add("Text to ARPA", "lmplz -S 4G", lmplz.seconds, arpa.seconds, 6)

    flags = f"-o 5 -S 4G -T . <{MIXED}"
    drop_in = median_run(f"rm -f small.arpa && tallygram lmplz {flags} >small.arpa", folder, 3)
    # They differ only in the probability of <s>, which is never used.
    run(r"sed '0,/^0\t<s>\t/s//-99\t<s>\t/' small.arpa | cmp - ours.arpa", folder)
    ratios.add("The same by `tallygram lmplz`", "lmplz -S 4G", lmplz.seconds, drop_in.seconds, 6)

    their_small = run(f"lmplz -o 5 -S 500M -T . <{MIXED} >small.arpa", folder)
    small = median_run(f"tallygram lm train {MIXED} --memory 500M -o small.arpa", folder, 3)
    run("cmp small.arpa ours.arpa && rm small.arpa ours.arpa", folder)
    ratios.add("The same in 500 MB", "lmplz -S 500M", their_small.seconds, small.seconds, 4)

    convert = timed("convert theirs.arpa", "converted.tgm")
    ratios.add("ARPA to binary", "build_binary probing", build.seconds, convert.seconds, 5)
    return [
        ("Text to a model, against `lmplz -S 4G`", lmplz, ready),
        ("Text to ARPA with a limit of 500M", their_small, small),
        ("ARPA to binary", build, convert),
    ]


def score(ratios: Ratios, text: Path, folder: Path) -> None:
    run("build_binary -S 4G -T . trie theirs.arpa theirs.trie", folder)
    run(f"build_binary -S 4G -T . {COMPACT_TRIE} theirs.arpa theirs.compact", folder)
    run("tallygram lm convert ours.tgm -o compact.tgm --compact", folder)

    def query(model: str) -> Run:
        return median_run(f"query -v summary {model} <{quote(text)}", folder, 5)

    probing, compact = query("theirs.probing"), query("theirs.compact")
    exact = query_perplexity(probing)
    for job, model, options, peer, tolerance, target in [
        ("Scoring, one thread", "ours.tgm", "--threads 1", probing, SAME, 4),
        ("Scoring, all cores", "ours.tgm", "", probing, SAME, 7),
        ("Scoring `--compact`, one thread", "compact.tgm", "--threads 1", compact, 5e-3, 4),
    ]:
        ours = median_run(f"tallygram lm eval {model} {quote(text)} --json {options}", folder, 5)
        require_close(json.loads(ours.stdout)["perplexity"], exact, tolerance, job)
        name = "query, probing" if peer is probing else "query, 8-bit trie"
        ratios.add(job, name, peer.seconds, ours.seconds, target)
    for job, beam in [("one path", ""), ("16 paths with `prefetch`", "16")]:
        ours = median_run(f"word_by_word ours.tgm {quote(text)} {beam}", folder, 5)
        require_close(float(ours.stdout), exact, SAME, job)
        ratios.add(
            f"Word by word from Rust, {job}", "query, probing", probing.seconds, ours.seconds, 2
        )


def small_corpus(ratios: Ratios, folder: Path) -> None:
    # lmplz is fastest on a small corpus when it is told to take little memory.
    kenlm = f"lmplz -o 3 -S 100M -T . <{BROWN} >brown.arpa && build_binary brown.arpa brown.probing"
    theirs = median_run(kenlm, folder, 5)
    ours = median_run(f"tallygram lm train {BROWN} --order 3 -o brown.tgm", folder, 5)
    test = CORPORA / "brown.test"
    perplexity = query_perplexity(run(f"query -v summary brown.probing <{quote(test)}", folder))
    require_close(our_perplexity("brown.tgm", test, folder), perplexity, SAME, "Brown perplexity")
    job = "Brown, order 3, text to a ready model"
    ratios.add(job, "lmplz + build_binary", theirs.seconds, ours.seconds, 5)

    flags = f"-o 3 -S 100M -T . <{BROWN}"
    theirs = median_run(f"lmplz {flags} >brown.arpa", folder, 5)
    ours = median_run(f"tallygram lmplz {flags} >drop-in.arpa", folder, 5)
    require_close(our_perplexity("drop-in.arpa", test, folder), perplexity, SAME, "Brown by lmplz")
    ratios.add("Brown, order 3, by `tallygram lmplz`", "lmplz", theirs.seconds, ours.seconds, 6)


def characters(ratios: Ratios, folder: Path) -> None:
    """lmplz gets its text already cut into characters, and tallygram cuts its own."""
    with open(CORPORA / "mixed.train", encoding="utf-8", newline="\n") as lines:
        spaced = (" ".join(line.rstrip("\n").replace(" ", "▁")) + "\n" for line in lines)
        with open(folder / "chars", "w", encoding="utf-8") as out:
            out.writelines(spaced)
    theirs = run("lmplz -o 8 -S 4G -T . --discount_fallback <chars >theirs.arpa", folder)
    ours = median_run(
        f"tallygram lm train {MIXED} --tokens chars --order 8 -o ours.arpa", folder, 3
    )
    test = CORPORA / "mixed.test"
    perplexity = our_perplexity("theirs.arpa --tokens chars", test, folder)
    require_close(
        our_perplexity("ours.arpa", test, folder), perplexity, SAME, "character perplexity"
    )
    ratios.add("Characters, order 8, text to ARPA", "lmplz", theirs.seconds, ours.seconds, 5)
