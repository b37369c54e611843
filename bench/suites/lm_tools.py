"""The other estimators, and sampling, predicting, mixing and pruning."""

import json
from pathlib import Path

from harness import (
    CORPORA,
    Ratios,
    Table,
    duration,
    median_run,
    megabytes,
    quote,
    require_close,
    run,
    script,
)
from harness.kenlm_tools import our_perplexity

TRAIN, DEV, TEST = (quote(CORPORA / f"mixed.{part}") for part in ("train", "dev", "test"))
ESTIMATORS = [
    "kneser-ney",
    "mle",
    "add-one",
    "add-one --min-context-count 5",
    "posterior-mean --alpha 0.0001",
    "map --alpha 1.0001",
    "dirichlet --strength 100",
    "witten-bell",
    "katz",
    "stupid-backoff",
    "kneser-ney --length direct",
]
TUNED = ["posterior-mean", "dirichlet", "held-out"]


def main(folder: Path) -> None:
    training = estimators(folder)
    against_nltk(folder)
    run(f"tallygram lm train {TRAIN} -o m.tgm", folder)
    predicting(folder)
    mixing_and_pruning(training, folder)
    pruning_at_equal_size(folder)


def estimators(folder: Path) -> float:
    """Returns the time that Kneser-Ney takes to train."""
    table = Table("`--smoothing`", "Training", "Scoring, one thread", "Perplexity")
    times = []
    for name in ESTIMATORS + TUNED:
        train = median_run(f"tallygram lm train {TRAIN} --smoothing {name} -o m.tgm", folder, 3)
        score = median_run(f"tallygram lm score m.tgm {DEV} {TEST} --threads 1 -o s", folder, 5)
        times.append((train.seconds, score.seconds))
        cells = [
            f"{duration(new)} ({new / old:.2f}x)"
            for new, old in zip(times[-1], times[0], strict=True)
        ]
        perplexity = "none"
        if name != "stupid-backoff":
            value = json.loads(run(f"tallygram lm eval m.tgm {TEST} --json", folder).stdout)[
                "perplexity"
            ]
            perplexity = "infinite" if value is None else f"{value:,.1f}"
        table.row(f"`{name}`" + (", tuned" if name in TUNED else ""), *cells, perplexity)
    return times[0][0]


def against_nltk(folder: Path) -> None:
    train, test = quote(CORPORA / "brown.train"), quote(CORPORA / "brown.test")
    peer = script("peers.nltk_lm")
    theirs = run(f"{peer} add-one 3 {train} {test}", folder)
    options = f"--order 3 --smoothing add-one -o brown.tgm --test {test} --json"
    ours = median_run(f"tallygram lm train {train} {options}", folder, 7)
    logs = json.loads(theirs.stdout)
    require_close(json.loads(ours.stdout)["test"]["log10_prob"], sum(logs), 1e-6, "add-one")
    job = "Train and evaluate an add-one trigram on Brown"
    Ratios().add(job, "nltk.lm", theirs.seconds, ours.seconds, 100)


def predicting(folder: Path) -> None:
    table = Table("Predicting, one thread", "Measured", "Target")
    for count in (30_000, 200_000):
        sample = run(f"tallygram lm sample m.tgm --count {count} --threads 1 >sampled", folder)
        tokens = count + int(run("LC_ALL=C tr ' ' '\\n' <sampled | wc -l", folder).stdout)
        job = f"Sampling {tokens / 1e6:.1f}M tokens, with building the index"
        table.row(job, f"{tokens / sample.seconds:,.0f} a second", "500,000")
    first = median_run("tallygram lm next m.tgm 'one of the'", folder, 5)
    table.row("One `lm next`", duration(first.seconds), "1 s")
    times = run(f"head -300 {TEST} >contexts && next_tokens m.tgm contexts", folder).stdout
    mean, longest = (duration(float(seconds)) for seconds in times.split())
    table.row("Top 10, once warm", f"{mean}, at most {longest}", "1 ms")


def mixing_and_pruning(training: float, folder: Path) -> None:
    run(f"tallygram lm train {quote(CORPORA / 'brown.train')} -o brown.tgm", folder)
    run(f"split -n l/2 {TRAIN} half", folder)
    run("for half in aa ab; do tallygram lm train half$half -o $half.tgm; done", folder)
    table = Table("Job", "Time (target: 3x training)", "Size", "Perplexity")
    for job, command in [
        ("Mix with Brown's 5-gram, weights tuned", f"mix m.tgm brown.tgm --dev {DEV}"),
        ("Mix the models of its two halves, weights tuned", f"mix aa.tgm ab.tgm --dev {DEV}"),
        ("Prune to a threshold of 1e-8", "prune m.tgm --threshold 1e-8"),
        ("Prune to 100M", "prune m.tgm --size 100M"),
    ]:
        seconds = median_run(f"tallygram lm {command} -o out.tgm", folder, 3).seconds
        table.row(
            job, f"{duration(seconds)} ({seconds / training:.1f}x)", *judged("out.tgm", folder)
        )


def judged(model: str, folder: Path) -> tuple[str, str]:
    perplexity = our_perplexity(model, CORPORA / "mixed.test", folder)
    return megabytes((folder / model).stat().st_size), f"{perplexity:.1f}"


def pruning_at_equal_size(folder: Path) -> None:
    table = Table("Model", "By `--prune`", "Size", "Perplexity", "By `lm prune`", "Perplexity")
    for smoothing in ("katz", "kneser-ney"):
        train = f"tallygram lm train {TRAIN} --smoothing {smoothing}"
        run(f"{train} -o whole.tgm", folder)
        for counts in ("0,1", "0,10"):
            run(f"{train} --prune {counts} -o a.tgm", folder)
            run("tallygram lm prune whole.tgm --size $(stat -c %s a.tgm) -o b.tgm", folder)
            table.row(f"`{smoothing}`", counts, *judged("a.tgm", folder), *judged("b.tgm", folder))
