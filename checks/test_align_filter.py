"""`align filter` under its defaults, on real parallel text in which bad pairs were planted."""

import itertools
import json
import lzma
import random
import re
import warnings
from collections import Counter

import pytest

import tallygram as tg
from harness import WIDE, run

PAIRS = 8000
SHARE = 0.02
NUMBER = re.compile(r"(?<![A-Za-z\d%])(?<!%\.)\d+")


def untokenised(text):
    return re.sub(r"([(\[«]) ", r"\1", re.sub(r" ([.,;:!?)\]»])", r"\1", text))


def of_lines(lines):
    sides = (line.strip().split(" ||| ") for line in lines)
    return [(*map(untokenised, pair), None) for pair in sides if len(pair) == 2]


def of_help(language, other):
    """LibreOffice's paragraphs: in English, as the page has them, and in another language."""
    with open(WIDE / "pages.jsonl", encoding="utf-8") as lines:
        pages = {page["id"]: page["text"].split("\n") for page in map(json.loads, lines)}
    raw = {}
    for name, texts in pages.items():
        if name.startswith(f"{language}/"):
            others = pages.get(other + name.removeprefix(language), [])
            others = others if len(others) == len(texts) else [None] * len(texts)
            for both in zip(texts, others, strict=True):
                raw.setdefault(both[0].replace(" ", ""), both)
    with open(WIDE / f"en-{language}.pairs", encoding="utf-8") as lines:
        keys = [(source, target.replace(" ", "")) for source, target, _ in of_lines(lines)]
    return [(source, *raw[key]) for source, key in keys if key in raw]


def sample(rows):
    """Without those that are plainly repeated or copied already."""
    distinct = {}
    for row in rows:
        source, target = ("".join(re.findall(r"\w", side.lower())) for side in row[:2])
        if source and target and source != target:
            distinct.setdefault((source, target), row)
    rows = list(distinct.values())
    return random.Random(1).sample(rows, min(PAIRS, len(rows)))


def planted(rows):
    """Each pair with its kind. Only those of four English words or more are spoilt."""
    draw = random.Random(2)
    long = [at for at, row in enumerate(rows) if len(row[0].split()) >= 4]

    def other(side):
        return rows[draw.choice(long)][side]

    def changed(text, added):
        words = text.split()
        at = draw.randrange(len(words))
        return " ".join(words[:at] + added + words[at + (not added) :])

    def renumbered(text):
        return NUMBER.sub(lambda found: str(int(found[0]) + draw.randint(1, 40)), text)

    def listed(*sides):
        return [f"<li><strong>{side}</strong></li>" for side in sides]

    ways = {
        "other numbers": lambda s, t, _: all(map(NUMBER.search, (s, t))) and (s, renumbered(t)),
        "another language": lambda s, t, third: third not in (None, s, t) and (s, third),
        "mojibake": lambda s, t, _: not t.isascii() and (s, t.encode().decode("cp1252", "ignore")),
        "misaligned in markup": lambda s, t, _: listed(s, other(1)),
        "copied less a word": lambda s, t, _: (s, changed(s, [])),
        "copied with a word more": lambda s, t, _: (s, changed(s, other(0).split()[-1:])),
        "swapped": lambda s, t, _: (t, s),
        "good": lambda s, t, _: listed(s, t),
    }
    spoilt = {}
    for kind, way in ways.items():
        made = ((at, way(*rows[at])) for at in long if at not in spoilt)
        chosen = itertools.islice(((at, pair) for at, pair in made if pair), int(SHARE * len(rows)))
        spoilt |= {at: (kind, *pair) for at, pair in chosen}
    return [spoilt.get(at, ("good", *row[:2])) for at, row in enumerate(rows)]


def corpus_of(name, request):
    if name in ("ja", "ru"):
        return of_help(name, {"ja": "zh-CN", "ru": "pl"}[name])
    data = request.getfixturevalue("data")
    if name == "hansards":
        with lzma.open(data / "hansards/train.txt.xz", "rt", encoding="utf-8") as lines:
            return of_lines(itertools.islice(lines, 10_000))
    files = sorted((data / "xl-wa" / name).glob("*.txt"))
    return of_lines(line for file in files for line in file.read_text("utf-8").splitlines())


@pytest.mark.parametrize("name", ["ja", "ru", "hansards", "es", "hu"])
def test_bad_pairs_are_rejected_and_good_ones_kept(name, request, tmp_path):
    rows = planted(sample(corpus_of(name, request)))
    records = (
        json.dumps({"id": at, "source": source, "target": target}) + "\n"
        for at, (_, source, target) in enumerate(rows)
    )
    (tmp_path / "all.jsonl").write_text("".join(records))
    command = "tallygram align filter all.jsonl --columns source,target --add-scores"
    rejected = run(f"{command} -o /dev/null --rejected -", tmp_path).stdout.split("\n")[:-1]
    flaws = {record["id"]: record["flaw"] for record in map(json.loads, rejected)}

    dropped = Counter(rows[at][0] for at in flaws)
    shares = {kind: dropped[kind] / n for kind, n in Counter(row[0] for row in rows).items()}
    print(name, len(rows), {kind: f"{share:.1%}" for kind, share in sorted(shares.items())})
    assert shares.pop("good") < 0.02
    assert len(shares) >= 6
    assert min(shares.values()) >= 0.9

    pairs = [row[1:] for row in rows]
    with warnings.catch_warnings(action="ignore"):
        in_python = tg.Aligner.train(pairs).flaws(pairs)
    assert {at: flaw for at, flaw in enumerate(in_python) if flaw} == flaws


def test_another_language_is_found_at_even_intervals():
    rows = [row for row in sample(of_help("ja", "zh-CN")) if len(row[0].split()) >= 4]
    rows = [row for row in rows if row[2] not in (None, *row[:2])][:2000]
    pairs = [(row[0], row[1 if at % 20 else 2]) for at, row in enumerate(rows)]
    flaws = tg.Aligner.train(pairs, tokens="words").flaws(pairs)[::20]
    assert flaws.count("language") >= 0.9 * len(flaws)
