"""Pieces against Google's `sentencepiece`, and perplexities against datatrove."""

import gzip
import json
import random
import re
import unicodedata
from pathlib import Path

import pytest
import sentencepiece

import tallygram as tg
from harness import CORPORA, DATATROVE, PEER_PYTHON, REPO, ROOT, client, quote, run
from harness.kenlm_tools import query_perplexity

SETTINGS = {
    "unigram": {},
    "bpe": {"model_type": "bpe"},
    "char": {"model_type": "char", "vocab_size": 300},
    "case folded": {"normalization_rule_name": "nmt_nfkc_cf", "add_dummy_prefix": False},
    "like Llama": {
        "model_type": "bpe",
        "byte_fallback": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
        "allow_whitespace_only_pieces": True,
        "split_digits": True,
    },
    "symbols": {"user_defined_symbols": ["<sep>", "ﬁ", "ing", "▁of"], "byte_fallback": True},
    "bpe symbols": {"model_type": "bpe", "user_defined_symbols": ["<sep>", "ing", "e▁t"]},
    "across words": {"split_by_whitespace": False, "control_symbols": ["<ctl>", "!"]},
    "suffix": {"treat_whitespace_as_suffix": True},
}
ODD = [
    *" \t\0\r\x1f\x85\xa0\u200b\u3000\ufeff▁ﬁ①ΣİßǄ한ｶﾞ１—…〈\xb4٣.,😀\u0301\u0345\u302e\U0001d165",
    *["  ", "<s>", "<unk>", "<sep>", "<ctl>", "<0x41>", "the", "ing", " of", "e", "00000", "1.5"],
]


@pytest.fixture(scope="module")
def texts():
    """Hundreds of languages, code and tables, very long lines, and awkward mixtures."""
    corpora, rng = ROOT / "nltk/lib/nltk_data/corpora", random.Random(1)
    documents = [path.read_text() for path in sorted(corpora.glob("udhr2/*.txt"))]
    manuals = sorted(ROOT.glob("debs/usr/share/doc/*/Documentation/translations/**/*.gz"))
    documents += [gzip.decompress(path.read_bytes()).decode() for path in manuals[::5]]
    assert len(documents) > 300
    lines = [line for document in documents for line in document.split("\n")[:25]]
    lines += [document.replace("\n", " ") for document in documents[::10]]
    lines += [(CORPORA / "brown.test").read_text().replace("\n", " 00000 ")]
    lines += ["".join(rng.choices(ODD, k=rng.randint(0, 12))) for _ in range(5000)]
    # Python's Unicode may be older than ours, and one mark has changed its category since.
    known = [c for c in map(chr, range(0x30000)) if unicodedata.category(c) not in ("Cn", "Cs")]
    known = [c for c in known if c not in "\n\U0001171e"]
    return lines + ["a".join(known[start : start + 20]) for start in range(0, len(known), 20)]


def train_pieces(texts, folder, **settings):
    sample = [text for text in texts[:8000:8] if len(text) < 2000]
    sample += (CORPORA / "brown.train").read_text().split("\n")[:700]
    settings = {"vocab_size": 2500, "character_coverage": 0.98, "minloglevel": 2} | settings
    prefix = folder / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sample), model_prefix=str(prefix), **settings
    )
    return prefix.with_suffix(".model")


def split(text):
    return re.findall("[^ \t-\r]+", text)


def assert_same_pieces(path, texts):
    theirs = sentencepiece.SentencePieceProcessor(model_file=str(path))
    ours = tg.LanguageModel.train(["a"], order=1, tokens=f"sentencepiece:{path}")
    for text in texts:
        # To us a carriage return at the end is part of the line's end.
        expected = split(" ".join(theirs.encode_as_pieces(text.removesuffix("\r"))))
        assert ours.tokenize(text) == expected, text[:200]


@pytest.mark.parametrize("name", SETTINGS)
def test_pieces(name, texts, tmp_path):
    assert_same_pieces(train_pieces(texts, tmp_path, **SETTINGS[name]), texts)


def test_published_models(texts, request):
    paths = request.config.getoption("--pieces")
    if not paths:
        pytest.skip("no --pieces FILE was given")
    for path in paths:
        assert_same_pieces(Path(path), texts)


def by_peer(script, texts, folder):
    """What a function `f`, which the script defines, makes of each text."""
    (folder / "texts.json").write_text(json.dumps(texts))
    ending = "\nimport json; print(json.dumps([f(t) for t in json.load(open('texts.json'))]))"
    (folder / "peer.py").write_text(script + ending)
    path = f"PYTHONPATH={quote(client(*DATATROVE))}:{quote(REPO / 'bench')}"
    return json.loads(run(f"{path} {quote(PEER_PYTHON)} peer.py", folder).stdout)


# CCNet's steps are datatrove's, but for when it strips and what it makes of digits.
NORMALIZERS = {
    "datatrove": "f = scorer.normalize",
    "ccnet": """
def f(text):
    marked = unicodedata.normalize("NFD", text.strip().lower())
    text = re.sub(r"\\d", "0", "".join(c for c in marked if unicodedata.category(c) != "Mn"))
    return scorer.remove_non_printing_char(scorer.replace_unicode_punct(text))
""",
}


@pytest.mark.parametrize("rules", NORMALIZERS)
def test_normalizers(rules, texts, tmp_path):
    script = "import re, unicodedata\nfrom datatrove.utils.perplexity import KenlmModel\n"
    script += f"scorer = KenlmModel('local', 'en')\n{NORMALIZERS[rules]}"
    texts = [text.replace("\x1f", "\n") for text in texts]
    # This model changes nothing, and shows every space.
    plain = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    path = train_pieces(texts, tmp_path, **SETTINGS["char"], **plain, add_dummy_prefix=False)
    ours = tg.LanguageModel.train(["a"], order=1, tokens=f"sentencepiece:{path}", normalize=rules)
    for text, expected in zip(texts, by_peer(script, texts, tmp_path), strict=True):
        assert "".join(ours.tokenize(text)) == expected.replace(" ", "▁"), text[:200]


def test_kenlm_reads_arpa_that_holds_its_pieces(texts, tmp_path):
    train_pieces(texts, tmp_path, **SETTINGS["char"])
    text = quote(CORPORA / "brown.dev")
    run(
        f"tallygram lm train {text} --order 3 --tokens sentencepiece:pieces.model -o lm.arpa",
        tmp_path,
    )
    (tmp_path / "pieces.model").unlink()
    ours = tg.LanguageModel.load(tmp_path / "lm.arpa")
    (tmp_path / "line").write_text(" ".join(ours.tokenize("The jury said so.")) + "\n")
    theirs = query_perplexity(run("query lm.arpa <line", tmp_path))
    assert ours.perplexity(["The jury said so."]) == pytest.approx(theirs, rel=1e-5)
    assert ours.sample(1, prompt="The jury")[0].startswith("The jury")


def test_a_pair_of_files_as_ccnet_publishes_them(texts, tmp_path):
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(train_pieces(texts, tmp_path)))
    lines = (CORPORA / "brown.train").read_text().lower().split("\n")[:4000]
    (tmp_path / "train").write_text("\n".join(map(" ".join, pieces.encode_as_pieces(lines))) + "\n")
    run("lmplz -o 5 -S 200M --discount_fallback <train >en.arpa", tmp_path)
    run("build_binary en.arpa en.arpa.bin", tmp_path)
    held_out = (CORPORA / "brown.test").read_text().split("\n")
    documents = ["\n".join(held_out[start : start + 5]) for start in range(0, len(held_out), 5)]
    documents += [text for text in texts[:14_000:4]] + [max(texts, key=len)]
    records = "".join(json.dumps({"text": text}) + "\n" for text in documents)
    (tmp_path / "crawl.jsonl").write_text(records)

    script = "from peers.python_filter import *\nf = by_datatrove('en.arpa.bin', 'pieces.model')"
    theirs = by_peer(script, documents, tmp_path)
    tokens = "--tokens sentencepiece:pieces.model --normalize datatrove"
    rows = run(f"tallygram lm score en.arpa.bin crawl.jsonl {tokens}", tmp_path).stdout
    ours = [round(float(row.split()[3]), 1) for row in rows.splitlines()]
    assert ours == theirs and len(set(ours)) > 1000
