"""Files that other programs wrote."""

import gzip
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import REPO, quote, run

ARPA_FILES = [
    "cmucam_100.lm.gz",
    "irstlm_generated.arpa",
    "kaldi_missing_backoffs.arpa",
    "kaldi_yesno_unigram.arpa",
    "mitlm_wl_a.arpa",
    "srilm_edited_104.lm.gz",
    "varikn_generated.arpa",
]


def parse_arpa(path):
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    weights, order = {("<unk>",): (-100.0, 0.0)}, 0
    for line in ("\n" + text).split("\n\\data\\\n")[1].replace("<UNK>", "<unk>").splitlines():
        if line.endswith("-grams:"):
            order += 1
        elif order and len(fields := line.split()) > order:
            backoff = float(fields[-1]) if len(fields) > order + 1 else 0.0
            weights[tuple(fields[1 : order + 1])] = float(fields[0]), backoff
    return weights, order


def back_off(weights, ngram):
    if ngram in weights:
        return weights[ngram][0]
    return weights.get(ngram[:-1], (0.0, 0.0))[1] + back_off(weights, ngram[1:])


@pytest.mark.parametrize("name", ARPA_FILES)
def test_arpa_is_scored_by_the_back_off_rule(data, tmp_path, name):
    path, rng = data / "arpa" / name, random.Random(1)
    weights, order = parse_arpa(path)
    pieces = [*weights, ("never-seen",)]
    lines = [[w for piece in rng.choices(pieces, k=3) for w in piece] for _ in range(500)]
    lines = [[word for word in line if word not in ("<s>", "</s>")] for line in lines]
    (tmp_path / "text").write_text("".join(" ".join(line) + "\n" for line in lines))
    run(
        f"tallygram lm convert {quote(path)} -o m.tgm && tallygram lm convert m.tgm -o m.lm",
        tmp_path,
    )
    for model in (quote(path), "m.tgm", "m.lm"):
        rows = run(f"tallygram lm score {model} text --per-token --json", tmp_path).stdout
        for line, row in zip(lines, rows.splitlines(), strict=True):
            words = ("<s>", *(word if (word,) in weights else "<unk>" for word in line), "</s>")
            expected = [back_off(weights, words[:end][-order:]) for end in range(2, len(words) + 1)]
            found = [token["log10_prob"] for token in json.loads(row)["per_token"]]
            assert found == pytest.approx(expected, abs=1e-5)
    if order > 1:
        run("query -v summary m.lm <text", tmp_path)


def test_iarpa_is_refused(data, tmp_path):
    with pytest.raises(SystemExit, match="compile-lm"):
        run(f"tallygram lm info {quote(data / 'arpa/irstlm_generated.iarpa')}", tmp_path)


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "brotli", "lz4", "none"])
def test_parquet_from_pyarrow(tmp_path, codec):
    text = REPO / "examples/harbour.train"
    lines = text.read_text().splitlines()
    nested = [{"tags": [n, n + 1], "name": str(n)} for n in range(len(lines))]
    table = pa.table({"meta": nested, "text": pa.array(lines, pa.large_string())})
    pq.write_table(table, tmp_path / "a.parquet", compression=codec, row_group_size=7)
    run(
        f"tallygram lm train {quote(text)} -o a.tgm && tallygram lm train a.parquet -o b.tgm",
        tmp_path,
    )
    assert (tmp_path / "a.tgm").read_bytes() == (tmp_path / "b.tgm").read_bytes()
    rows = run("tallygram lm score a.tgm a.parquet --json", tmp_path).stdout.splitlines()
    assert [json.loads(row)["meta"] for row in rows] == nested
