"""`lm classify` with its default settings, on languages that it has models of and on others."""

import random

import pytest

from harness import NLTK, run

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


@pytest.mark.parametrize("tokens", ["chars", "words"])
def test_known_text_keeps_its_label_and_other_text_gets_none(tokens, tmp_path):
    for language in LANGUAGES:
        files = sorted(NLTK.glob(f"europarl_raw/{language}/*"))[:5]
        (tmp_path / language).write_bytes(b"".join(file.read_bytes() for file in files))
        run(f"tallygram lm train {language} --tokens {tokens} -o {language}.tgm", tmp_path)
    models = " ".join(f"--model {language}={language}.tgm" for language in LANGUAGES)

    def share(name, texts, expected):
        (tmp_path / "in.txt").write_text("\n".join(texts) + "\n")
        rows = run(f"tallygram lm classify {models} in.txt", tmp_path).stdout.splitlines()
        right = sum(row.split("\t")[0] == it for row, it in zip(rows, expected, strict=True))
        print(f"{tokens}, {name}: {right} of {len(texts)} ({right / len(texts):.1%})")
        return right / len(texts)

    rng = random.Random(1)
    known = [(t, name) for name, code in LANGUAGES.items() for t in declarations([code], rng, 50)]
    for name, patterns in OTHER_DOMAINS.items():
        for pattern in patterns:
            known += [(text, name) for text in passages(NLTK.glob(pattern), rng, 150, "latin1")]
    english = [text.upper() for text, name in known if name == "english"]
    found = {
        "known": share("known", *zip(*known, strict=True)),
        "capitals": share("capitals", english, ["english"] * len(english)),
    }
    for name, codes in STRANGERS.items():
        texts = declarations(codes.split(), rng, 30)
        found[name] = share(name, texts, [""] * len(texts))
    assert found["known"] >= 0.98
    assert min(found["capitals"], found["other scripts"], found["unrelated"]) >= 0.95
