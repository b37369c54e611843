"""`tallygram lmplz` against KenLM's, flag by flag."""

import pytest

from harness import CORPORA, quote, run


def parse(path):
    lines = path.read_bytes().split(b"\n")
    rows = (line.split(b"\t") for line in lines if b"\t" in line)
    weights = {row[1]: [float(number) for number in row[:1] + row[2:]] for row in rows}
    return [line for line in lines if b"\t" not in line], weights


@pytest.mark.parametrize(
    "flags",
    [
        "<text",
        "--text text.gz --prune 0 1 2 --vocab_estimate 1000 --block_count 2 ''",
        "--prune 1 <text",
        "--prune=0 1 --discount_fallback=0.4 0.9 1.4 <text",
        "--discount_fallback=0.4 0.9 1.4 <tiny",
        "--interpolate_unigrams 0 <text",
        "--vocab_pad 100000 <text",
        "--limit_vocab_file words --prune 0 0 1 <text",
        "--skip_symbols <symbols",
        "--discount_fallback 0.4 0.9 <tiny",
        '--verbose_header --text "$PWD"/text',
    ],
)
def test_the_same_arpa(tmp_path, flags):
    lines = (CORPORA / "brown.train").read_bytes().split(b"\n")[:20_000]
    text = b"\n".join([*lines, b"", b"caf\xe9 a\x0cb c\0d e\r", b""])
    (tmp_path / "text").write_bytes(text)
    (tmp_path / "symbols").write_bytes(text + b"<s> the <unk> end </s> of\n")
    (tmp_path / "tiny").write_bytes(b"a b\nb c\n")
    run(f"gzip -k text && head -3000 {quote(CORPORA / 'brown.train')} >words", tmp_path)
    for program, name in [("lmplz", "theirs"), ("tallygram lmplz", "ours")]:
        run(f"{program} -o 3 -S 10% -T ./prefix --arpa {name} {flags}", tmp_path)
    (our_frame, ours), (their_frame, theirs) = parse(tmp_path / "ours"), parse(tmp_path / "theirs")
    assert our_frame == their_frame
    assert ours.keys() == theirs.keys()
    # lmplz lets one raw count an order into its discounts.
    assert max(abs(a - b) for n in ours for a, b in zip(ours[n], theirs[n], strict=True)) < 2e-3
