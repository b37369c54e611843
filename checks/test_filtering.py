"""`lm filter` with its default settings, on real prose with junk planted in it."""

import collections
import json
import random
import textwrap

import pytest

from harness import CORPORA, NLTK, quote, run

RECIPE = "--tokens words --normalize datatrove"
SYMBOLS = "-=*#~_|/\\<>+.!?@$%^&()[]{}★☆■□●─═║→♥😀🔥"


def lines_of(path, encoding="utf-8"):
    return [line for line in map(str.strip, path.read_text(encoding).split("\n")) if line]


def passages(lines, rng, count):
    """From one line to a hundred."""
    starts = rng.sample(range(len(lines)), count)
    return ["\n".join(lines[at : at + rng.choice([1, 1, 2, 5, 20, 100])]) for at in starts]


def numbers(rng, lines):
    cell = rng.choice(["{:.0f}", "{:.2f}", "{:,.1f}", "${:.2f}", "{:.1f}%", "-{:.3f}"])
    gap, columns = rng.choice([" ", "\t", ", ", " | ", ";"]), rng.randint(4, 9)
    words = [word for word in rng.choice(lines).split() if len(word) < 8] or [""]
    label = rng.choice([lambda: [], lambda: [], lambda: [rng.choice(words)]])
    rows = (
        gap.join(label() + [cell.format(10 ** rng.uniform(1, 5)) for _ in range(columns)])
        for _ in range(rng.randint(2, 40))
    )
    return "\n".join(rows)


def symbols(rng, lines):
    runs = [rng.choice(SYMBOLS) * rng.randint(1, 20) for _ in range(rng.randint(6, 40))]
    runs.insert(rng.randrange(len(runs)), rng.choice(["", "the", "of the"]))
    return rng.choice([" ", "", "\n"]).join(runs)


def repetition(rng, lines):
    words = rng.choice([line for line in rng.sample(lines, 30) if len(line) > 40]).split()
    phrase = " ".join([word for word in words if word.isalpha()][: rng.randint(3, 20)] or words)
    end = rng.choice([" ", "\n", ". ", " {}\n"])
    return "".join(phrase + end.format(index) for index in range(rng.choice([10, 50, 200])))


def filtered(folder, texts, options):
    """The summary, and each text's record with whether it was kept."""
    records = (json.dumps({"id": index, "text": text}) + "\n" for index, text in enumerate(texts))
    (folder / "in.jsonl").write_text("".join(records))
    command = f"tallygram lm filter m.tgm in.jsonl {options} --add-scores --json"
    summary = json.loads(run(f"{command} -o k.jsonl --rejected r.jsonl", folder).stdout)
    rows = [
        json.loads(line) | {"kept": name == "k"}
        for name in "kr"
        for line in (folder / f"{name}.jsonl").read_text().split("\n")[:-1]
    ]
    return summary, sorted(rows, key=lambda row: row["id"])


def train(folder, options=RECIPE):
    run(f"tallygram lm train {quote(CORPORA / 'brown.dev')} --order 3 {options} -o m.tgm", folder)


def prose(source, rng):
    if source == "udhr2":
        every = [lines_of(path) for path in sorted(NLTK.glob("udhr2/*.txt"))]
        return [text for lines in every if len(lines) > 20 for text in passages(lines, rng, 4)]
    paths = sorted(path for path in NLTK.glob(source) if path.name != "README")
    return passages([line for path in paths for line in lines_of(path, "latin1")], rng, 1500)


@pytest.mark.parametrize("options", [RECIPE, "", "--tokens chars"])
@pytest.mark.parametrize("source", ["udhr2", "webtext/*.txt", "abc/*.txt", "gutenberg/[cm]*.txt"])
def test_junk_is_rejected_and_prose_is_not(source, options, tmp_path):
    rng, own = random.Random(1), lines_of(CORPORA / "brown.dev")
    good = prose(source, rng)
    makers = [numbers, symbols, repetition] * 200
    train(tmp_path, options)
    summary, rows = filtered(tmp_path, good + [make(rng, own) for make in makers], "--keep 30%")
    lost = [row["text"] for row in rows[: len(good)] if row["flaw"]]
    missed = collections.Counter(
        make.__name__
        for make, row in zip(makers, rows[len(good) :], strict=True)
        if row["kept"] or not row["flaw"]
    )
    print(f"{len(lost)} of {len(good)} passages lost; of 200 each, missed {dict(missed)}")
    assert len(lost) < 0.01 * len(good), lost
    assert all(count < 2 for count in missed.values())
    assert summary["kept"] == int(0.3 * (len(rows) - summary["empty"]) + 0.5)


def test_wraps_do_not_matter(tmp_path):
    rng, lines = random.Random(1), lines_of(CORPORA / "brown.test")
    texts = [text.replace("\n", " ") for text in passages(lines, rng, 300)]
    wrapped = [textwrap.fill(t, 40, break_long_words=False, break_on_hyphens=False) for t in texts]
    train(tmp_path)
    _, rows = filtered(tmp_path, texts + wrapped, "--keep 30%")
    assert [row["perplexity"] for row in rows[:300]] == [row["perplexity"] for row in rows[300:]]


def test_an_overlap_with_the_general_model_is_seen(tmp_path):
    rng, lines = random.Random(1), lines_of(NLTK / "abc/science.txt", "latin1")
    texts = list(dict.fromkeys(line for line in rng.sample(lines, 2000) if len(line) > 100))
    train(tmp_path)
    (tmp_path / "sample.txt").write_text("\n".join(texts[:500]))
    run(f"tallygram lm train sample.txt {RECIPE} -o general.tgm", tmp_path)
    assert filtered(tmp_path, texts[:500], "--against general.tgm")[0]["in_sample"] >= 495
    assert filtered(tmp_path, texts[500:], "--against general.tgm")[0]["in_sample"] == 0
