"""The Python package, against the `kenlm` module and scipy."""

from pathlib import Path

from harness import CORPORA, Ratios, quote, run, script, unpack_wheel
from suites.stats import against_scipy

# A name, the corpus, the order, the target for `score_batch`, and how often each job is timed.
MODELS = [("Mixed 5-gram", "mixed", 5, 6, 3), ("Brown trigram", "brown", 3, 3, 30)]
TARGETS = {"score": 2, "LanguageModel.score": 2, "full_scores": 2, "BaseScore": 2, "step": 2}


def main(folder: Path) -> None:
    unpack_wheel(folder)
    score(folder)
    against_scipy(script("jobs.python_stats"), folder)


def score(folder: Path) -> None:
    ratios = Ratios()
    for label, corpus, order, batch_target, repeats in MODELS:
        train, test = (quote(CORPORA / f"{corpus}.{part}") for part in ("train", "test"))
        run(f"tallygram lm train {train} --order {order} -o model.tgm", folder)
        run("tallygram build_binary probing model.tgm model.probing", folder)
        for model, kind in [("model.tgm", "`.tgm`"), ("model.probing", "probing file")]:
            command = f"{script('jobs.python_scoring')} model.probing {model} {test} {repeats}"
            for job, theirs, ours in map(str.split, run(command, folder).stdout.splitlines()):
                target = TARGETS.get(job, batch_target)
                row = f"{label}, {kind}: `{job}`"
                ratios.add(row, "kenlm, probing", float(theirs), float(ours), target)
