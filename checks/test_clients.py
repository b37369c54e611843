"""Programs that were written for KenLM, unmodified, with only our packages in its place."""

import json
import re
import sys
from pathlib import Path

import pytest

from harness import CORPORA, DATATROVE, REPO, client, pip_install, quote, run
from harness.kenlm_tools import arpa_counts

CLIENTS = Path(__file__).with_name("clients")
# Without its site-packages, Python sees only the folders that it is given.
PYTHON = f"{quote(Path(sys.executable))} -S"


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory, wheel):
    folder = tmp_path_factory.mktemp("stand_in")
    return pip_install(folder, "--no-deps", wheel, REPO / "packages/tallygram-kenlm")


@pytest.fixture
def on_both(stand_in, real_kenlm, tmp_path):
    """Runs a client's script with KenLM and then with ours, and gives both results."""
    (tmp_path / "real").mkdir()
    module = Path(real_kenlm.__file__)
    (tmp_path / "real" / module.name).symlink_to(module)

    def run_script(packages, command):
        hub = "HF_ENDPOINT=file://$PWD/hub HF_ASSETS_CACHE=$PWD/assets"
        setting = f"{hub} PYTHONPATH={quote(packages)}"
        theirs, ours = (
            json.loads(
                run(f"{setting}:{kenlm} {PYTHON} {quote(CLIENTS)}/{command}", tmp_path).stdout
            )
            for kenlm in ("real", quote(stand_in))
        )
        assert (theirs.pop("module"), ours.pop("module")) == ("kenlm", "tallygram.kenlm")
        return theirs, ours

    return run_script


def build_with_stand_in(stand_in, folder, order):
    """Makes lm.arpa and lm.bin from `train`, by the programs that our package installs."""
    programs = f"PYTHONPATH={quote(stand_in)} {quote(stand_in)}/bin"
    run(f"{programs}/lmplz -o {order} --discount_fallback <train >lm.arpa", folder)
    run(f"{programs}/build_binary lm.arpa lm.bin", folder)
    return programs


def write_letters(folder):
    for part, lines in [("train", 8000), ("test", 200)]:
        text = "\n".join((CORPORA / f"brown.{part}").read_text().lower().split("\n")[:lines])
        kept = (" ".join(re.findall("[a-z]+", line)) for line in text.split("\n"))
        (folder / part).write_text("".join(f"{line}\n" for line in kept if line))


def test_query_by_its_own_name(stand_in, tmp_path):
    write_letters(tmp_path)
    programs = build_with_stand_in(stand_in, tmp_path, 3)
    theirs, ours = (
        run(f"{name} lm.bin <test", tmp_path) for name in ("query", f"{programs}/query")
    )
    assert "Perplexity" in ours.stdout and ours.stdout == theirs.stdout


@pytest.mark.parametrize("model", ["lm.arpa", "lm.bin"])
def test_pyctcdecode(on_both, stand_in, tmp_path, model):
    write_letters(tmp_path)
    build_with_stand_in(stand_in, tmp_path, 3)
    theirs, ours = on_both(client("pyctcdecode==0.5.0"), f"pyctcdecode_client.py {model} test")
    assert ours == theirs
    assert ours["without_model"] != ours["transcripts"][0]
    assert ours["reloaded"] == ours["transcripts"]


def test_datatrove(on_both, stand_in, tmp_path):
    packages = client(*DATATROVE)
    write_letters(tmp_path)
    cut = (
        "import sentencepiece as s, pathlib as p;"
        "s.SentencePieceTrainer.train(input='train', model_prefix='pieces', vocab_size=1000);"
        "f = p.Path('train'); m = s.SentencePieceProcessor(model_file='pieces.model');"
        "f.write_text('\\n'.join(map(' '.join, m.encode_as_pieces(f.read_text().splitlines()))))"
    )
    run(f'PYTHONPATH={quote(packages)} {PYTHON} -c "{cut}"', tmp_path)
    build_with_stand_in(stand_in, tmp_path, 5)
    test = quote(CORPORA / "brown.test")
    theirs, ours = on_both(packages, f"datatrove_client.py lm.bin pieces.model {test}")
    # It rounds to tenths, where KenLM's single-precision sum can tip one.
    assert ours["perplexities"] == pytest.approx(theirs["perplexities"], abs=0.1001, rel=1e-5)
    assert len(set(ours["perplexities"])) > 100


@pytest.mark.parametrize("options", ["", "--prune 0,1,1", "--smoothing katz"])
def test_kaldilm_compiles_our_arpa(tmp_path, options):
    write_letters(tmp_path)
    run(f"tallygram lm train train --order 3 {options} -o lm.arpa", tmp_path)
    packages = quote(client("kaldilm==1.15.5"))
    compiled = run(f"PYTHONPATH={packages} {PYTHON} -m kaldilm lm.arpa", tmp_path)
    assert "skipped" not in compiled.stderr
    # Each n-gram but <s> is an arc, or a final weight.
    assert len(compiled.stdout.splitlines()) >= sum(arpa_counts(tmp_path / "lm.arpa")) - 1
