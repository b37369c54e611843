"""`lm classify` with its default settings, on languages that it has models of and on others."""

import json
import random
import unicodedata

import pytest

from harness import CORPORA, NLTK, run

# Each language of Europarl that gets a model, with its file in the Declaration of Human Rights.
LANGUAGES = {
    "english": "eng",
    "french": "fra",
    "german": "deu_1901",
    "spanish": "spa",
    "portuguese": "por_PT",
    "italian": "ita",
    "dutch": "nld",
}
OTHER_DOMAINS = {
    "english": ("reuters/test/*", "inaugural/*.txt", "movie_reviews/pos/*1.txt"),
    "portuguese": ("machado/contos/macn00*.txt",),
}
STRANGERS = {
    "other scripts": "cmn_hans ukr heb tha tam amh kat hye ben khm",
    "unrelated": "lav slk hrv gle azj_latn uzn_latn sme wol ibo "
    "sna kin ceb jav fij gug ayr nav kal",
    "relatives": "swe dan nob afr fri ltz cat glg ron ast",
}


def passages(paths, rng, count, encoding="utf-8"):
    """Runs of 80 to 400 characters."""
    text = " ".join(word for path in sorted(paths) for word in path.read_text(encoding).split())
    starts = rng.sample(range(len(text) - 400), count)
    return [text[start : start + rng.randint(80, 400)] for start in starts]


def declarations(codes, rng, count):
    return [text for c in codes for text in passages([NLTK / f"udhr2/{c}.txt"], rng, count)]


def classifier(folder, tokens, texts_by_label):
    """A function that gives the share of some texts that get the expected label, or labels."""
    for label, text in texts_by_label.items():
        (folder / label).write_bytes(text)
        run(f"tallygram lm train {label} --tokens {tokens} -o {label}.tgm", folder)
    models = " ".join(f"--model {label}={label}.tgm" for label in texts_by_label)

    def share(name, texts, expected):
        expected = [expected] * len(texts) if isinstance(expected, str) else expected
        (folder / "in.txt").write_text("\n".join(texts) + "\n")
        rows = run(f"tallygram lm classify {models} in.txt", folder).stdout.splitlines()
        right = sum(row.split("\t")[0] == it for row, it in zip(rows, expected, strict=True))
        print(f"{tokens}, {name}: {right} of {len(texts)} ({right / len(texts):.1%})")
        return right / len(texts)

    return share


def europarl(language):
    files = sorted(NLTK.glob(f"europarl_raw/{language}/*"))[:5]
    return b"".join(file.read_bytes() for file in files)


@pytest.mark.parametrize("tokens", ["chars", "words"])
def test_known_text_keeps_its_label_and_other_text_gets_none(tokens, tmp_path):
    share = classifier(tmp_path, tokens, {language: europarl(language) for language in LANGUAGES})
    rng = random.Random(1)
    known = [(t, name) for name, code in LANGUAGES.items() for t in declarations([code], rng, 50)]
    for name, patterns in OTHER_DOMAINS.items():
        for pattern in patterns:
            known += [(text, name) for text in passages(NLTK.glob(pattern), rng, 150, "latin1")]
    english = [text.upper() for text, name in known if name == "english"]
    found = {
        "known": share("known", *zip(*known, strict=True)),
        "capitals": share("capitals", english, "english"),
    }
    for name, codes in STRANGERS.items():
        texts = declarations(codes.split(), rng, 30)
        found[name] = share(name, texts, "")
    assert found["known"] >= 0.98
    assert min(found["capitals"], found["other scripts"], found["unrelated"]) >= 0.95

    lines = (NLTK / "twitter_samples/tweets.20150430-223406.json").read_text().split("\n")[:3000]
    tweets = {" ".join(t["text"].split()) for t in map(json.loads, lines) if t["lang"] == "en"}
    tweets = rng.sample(sorted(text for text in tweets if len(text) >= 80), 500)
    assert share("tweets", tweets, "english") >= 0.98
    assert share("no letters", ["12345 67890 3.14 2020", "--- :) ---", "1"], "") == 1


@pytest.mark.parametrize("tokens", ["chars", "words"])
def test_borrowed_words_and_shared_characters_make_no_language(tokens, tmp_path):
    def start(name):
        return b"\n".join((CORPORA / f"wide/{name}.train").read_bytes().split(b"\n")[:10000])

    rng = random.Random(1)
    share = classifier(tmp_path, tokens, {"ja": start("japanese"), "ru": start("russian")})
    assert share("Japanese", declarations(["jpn"], rng, 100), "ja") >= 0.98
    assert share("Russian", declarations(["rus"], rng, 100), "ru") >= 0.98
    assert share("English", passages(NLTK.glob("inaugural/*.txt"), rng, 300, "latin1"), "") >= 0.95
    assert share("Chinese", declarations(["cmn_hans", "cmn_hant"], rng, 50), "") >= 0.95


@pytest.mark.parametrize("tokens", ["chars", "words"])
def test_small_models_with_english_in_them_know_their_language_in_any_form(tokens, tmp_path):
    english = europarl("english").decode().split("\n")
    own, held_out = {}, {}
    for code in ["heb", "vie", "kor", "ell_monotonic"]:
        lines = unicodedata.normalize("NFC", (NLTK / f"udhr2/{code}.txt").read_text()).split("\n")
        lines = [line for line in lines if len(line) > 40]
        held_out[code] = [line[:400] for line in lines[::3]]
        del lines[::3]
        own[code] = "\n".join(lines + english[:8]).encode()
    share = classifier(tmp_path, tokens, own)
    for form in ["NFC", "NFD"]:
        known = [(unicodedata.normalize(form, t), code) for code in own for t in held_out[code]]
        assert share(form, *zip(*known, strict=True)) >= 0.98
