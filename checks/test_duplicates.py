"""`docs dedup` and `docs match` under their defaults, on real text with a planted truth."""

import csv
import json
import random
import re
import unicodedata

import pytest

from harness import CORPORA, NLTK, WIDE, run

# A character of Chinese or Japanese, or a word with the marks of any script that is met here.
WORD = re.compile(
    r"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]|[\u0900-\u0963\u0f20-\u0fbc\u1780-\u17d3])+"
)
FORMS = {"Ltd": "Limited", "Inc": "Inc.", "GmbH": "G.m.b.H.", "AG": "A.G.", "SA": "S. A."}


def write(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def rows(command, folder):
    return map(json.loads, run(f"tallygram docs {command} --json", folder).stdout.splitlines())


def dropped(texts, folder):
    """For each duplicate's place, that of the text that is kept."""
    write(folder / "texts.jsonl", texts)
    return {row["duplicate"] - 1: row["kept"] - 1 for row in rows("dedup texts.jsonl", folder)}


def files(*names):
    paths = (path for name in names for path in sorted((NLTK / name).rglob("*")))
    return [path.read_text("latin-1") for path in paths if path.is_file()]


def pages(step):
    with open(WIDE / "pages.jsonl", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines][::step]


def entries():
    with open(CORPORA / "entries.jsonl", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines][::4]


def declarations():
    return [path.read_text("utf-8") for path in sorted((NLTK / "udhr2").glob("*.txt"))]


def changed(text, rng):
    """The text with 1% of its words replaced by others of its own."""
    words, pieces, end = list(WORD.finditer(text)), [], 0
    for at in sorted(rng.sample(range(len(words)), round(len(words) / 100))):
        pieces += [text[end : words[at].start()], rng.choice(words)[0]]
        end = words[at].end()
    return "".join(pieces) + text[end:]


def shared_words(a, b):
    """The share of the longer text's words that lie in a run of three which the other has too."""
    short, long = sorted((WORD.findall(text.lower()) for text in (a, b)), key=len)
    length = min(3, len(long))
    runs = {tuple(short[at : at + length]) for at in range(len(short))}
    starts = (at for at in range(len(long)) if tuple(long[at : at + length]) in runs)
    return len({at + step for at in starts for step in range(length)}) / len(long)


def test_no_book_or_speech_is_a_copy_of_another(tmp_path):
    assert not dropped(files("gutenberg", "state_union", "inaugural"), tmp_path)


@pytest.mark.parametrize(
    "collection",
    [
        pytest.param(lambda: files("gutenberg", "state_union", "movie_reviews/pos"), id="books"),
        pytest.param(lambda: files("reuters/test"), id="news"),
        pytest.param(lambda: pages(5), id="pages in 13 languages"),
        pytest.param(lambda: entries() + pages(50) + declarations(), id="mixed"),
    ],
)
def test_copies_are_found_and_nothing_else(collection, tmp_path):
    texts, rng = collection(), random.Random(1)
    # These collections have copies of their own, so each verdict is checked by another measure.
    own = dropped(texts, tmp_path)
    wrong = [row for row, kept in own.items() if shared_words(texts[kept], texts[row]) < 0.75]
    texts = [text for row, text in enumerate(texts) if row not in own]
    long = [text for text in texts if len(WORD.findall(text)) >= 100]
    copies = [changed(text, rng) for text in rng.sample(long, min(len(long), 1000))]
    recall = len(dropped(texts + copies, tmp_path)) / len(copies)
    print(f"{recall:.1%} of {len(copies)} found; {len(wrong)} of {len(own)} others wrong")
    assert recall >= 0.99
    assert not wrong


def test_a_sign_or_a_number_keeps_a_short_record(tmp_path):
    lines = (CORPORA / "brown.dev").read_text().splitlines()
    lines = sorted({line for line in lines if 3 <= len(line.split()) <= 30})
    ends = [
        ("-500", "+500"),
        ("€5", "$5"),
        ("C++", "C#"),
        ("👍", "👎"),
        ("S21", "S21+"),
        ("7", "8"),
    ]
    texts = [f"{line} {end}" for at, line in enumerate(lines) for end in ends[at % len(ends)]]
    assert not [row for row, kept in dropped(texts, tmp_path).items() if row // 2 == kept // 2]


def firms(rng, count):
    """Distinct names of real words, many of which share a word, each with a legal form."""
    people = (NLTK / "names/male.txt").read_text().split()[::6]
    trades = ["Steel", "Foods", "Media", "Bau", "Núñez", "Søn", "Łódź", "O'Hara", "Ibáñez", "Trade"]
    names = {frozenset([*rng.sample(people, rng.randint(1, 2)), t]) for t in trades * count}
    names = rng.sample(sorted(sorted(name) for name in names), count)
    return [(name, rng.choice(list(FORMS))) for name in names]


def test_names_are_found_however_they_are_written(tmp_path):
    rng = random.Random(2)
    names = firms(rng, 5000)
    variants = [
        lambda words, form: f"{' '.join(words)} {form}".upper(),
        lambda words, form: f"{' '.join(words)}, {FORMS[form]}",
        lambda words, form: " ".join(words),
        lambda words, form: f"The {' '.join(words)} {form}",
        lambda words, form: f"{' '.join(reversed(words))} {form}",
        lambda words, form: f"{words[-1]}, {' '.join(words[:-1])}".lower(),
    ]
    texts = [f"{' '.join(words)} {form}" for words, form in names]
    texts += [variants[at % 6](*name) for at, name in enumerate(names[:1200])]
    # The same name with another form is another firm.
    texts += [f"{' '.join(words)} plc" for words, _ in names[-200:]]
    found = dropped(texts, tmp_path)
    right = sum(row - len(names) == kept for row, kept in found.items())
    print(f"{right} of 1200 found; {len(found) - right} wrong")
    assert right == len(found)
    assert right >= 0.99 * 1200


def test_names_are_matched_without_their_accents_and_forms(tmp_path):
    rng = random.Random(3)
    names = firms(rng, 5000)

    def typed(words, form):
        plain = unicodedata.normalize("NFD", " ".join(words)).translate(str.maketrans("øŁ", "oL"))
        plain = re.sub("[\u0300-\u036f']", "", plain)
        return f"{plain} {rng.choice(['', FORMS[form], 'GmbH & Co. KG'])}".upper()

    write(tmp_path / "right.jsonl", ["n/a", "-", *(f"{' '.join(w)} {form}" for w, form in names)])
    write(tmp_path / "left.jsonl", ["n/a", "-", *(typed(*name) for name in names[:1000])])
    found = {row["left"]: row["right"] for row in rows("match left.jsonl right.jsonl", tmp_path)}
    right = sum(found.get(row) == row for row in range(3, 1003))
    print(f"{right} of 1000 right")
    assert right >= 990
    assert not found.keys() & {1, 2}


def test_search_finds_words_behind_apostrophes_and_accents(tmp_path):
    text = (NLTK / "europarl_raw/french/ep-00-02-15.fr").read_text("utf-8")
    lines = [line.replace("' ", "\u2019").replace("fi", "ﬁ") for line in text.splitlines()]
    write(tmp_path / "lines.jsonl", lines)
    run("tallygram docs index lines.jsonl -o lines.tgi", tmp_path)
    for query, written in [("etat", "état"), ("union", "union"), ("efficace", "efﬁcace")]:
        holding = {at for at, line in enumerate(lines, 1) if re.search(rf"(?i)\b{written}\b", line)}
        found = {row["id"] for row in rows(f"search lines.tgi {query} --top 9999", tmp_path)}
        assert len(holding) > 5
        assert holding <= found


def test_titles_of_products_are_dropped_only_for_the_same_product(data, tmp_path):
    left, right, gold = (
        list(csv.DictReader((data / f"abt-buy/{name}.csv").read_text().splitlines()))
        for name in ("left", "right", "matches")
    )
    records, matches = left + right, {(row["left_id"], row["right_id"]) for row in gold}
    found = dropped([record["name"] for record in records], tmp_path)
    pairs = [(records[kept], records[row]) for row, kept in found.items()]
    true = [(a["id"], b["id"]) in matches for a, b in pairs]
    wrong = [
        a for (a, b), same in zip(pairs, true, strict=True) if not same and a["name"] != b["name"]
    ]
    print(f"{sum(true)} found; {len(wrong)} wrong")
    assert sum(true) >= 70
    assert not wrong
