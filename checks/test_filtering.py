"""`lm filter` with its default settings, on real prose with junk planted in it."""

import calendar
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


def labelled_numbers(rng, lines):
    """More letters than digits."""
    words = [word for line in rng.sample(lines, 30) for word in line.split() if word.isalpha()]
    row = rng.choice(
        [
            "{month} {0} ({1})",
            "{a} {b} {0} {1} {2}",
            "{1} per cent {0} {a} ${2} million",
            "{a}: {0}",
        ]
    )
    rows = (
        row.format(
            *(rng.randint(1, most) for most in (2020, 99, 99)),
            month=rng.choice(calendar.month_name[1:]),
            a=rng.choice(words),
            b=rng.choice(words),
        )
        for _ in range(rng.randint(10, 60))
    )
    return "\n".join([" ".join(words[: rng.choice([0, 12])]), *rows])


def shuffled(rng, lines):
    phrases = ["of the", "in a", "to be", "and the", "on the", "it is", "for", "that", "he was"]
    return " ".join(rng.choices(rng.sample(phrases, rng.randint(4, 8)), k=rng.randint(50, 400)))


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
    makers = [numbers, labelled_numbers, symbols, repetition, shuffled] * 200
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


def test_real_tables_do_not_beat_prose_unless_the_model_is_of_tables(tmp_path):
    stories = [path.read_text("latin1") for path in sorted(NLTK.glob("reuters/test/*"))]
    digits = {text: sum(map(str.isdigit, text)) / len(text) for text in stories}
    news = [text for text in stories if digits[text] < 0.05]
    tables = [text for text in stories if digits[text] > 0.15]

    def judged(own):
        (tmp_path / "own.txt").write_text("\n".join(" ".join(text.split()) for text in own))
        run(f"tallygram lm train own.txt --order 3 {RECIPE} -o m.tgm", tmp_path)
        rows = filtered(tmp_path, tables[:200] + news[:600], "--keep 30%")[1]
        flawed = [sum(bool(row["flaw"]) for row in part) for part in (rows[:200], rows[200:])]
        kept = sum(row["kept"] for row in rows[:200])
        print(f"of 200 tables, {kept} kept and {flawed[0]} flawed; of 600 stories, {flawed[1]}")
        return kept, *flawed

    kept, _, lost = judged(news[600:])
    assert kept < 0.2 * 200 and lost < 0.01 * 600
    assert judged(tables[200:])[1] < 0.1 * 200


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
