"""Every command and Python snippet in the README and docs runs, and prints what is shown."""

import doctest
import gzip
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

REPO = Path(__file__).parents[2]
# The tests on Ray run that page, and the page on development is about running these.
PAGES = [
    page
    for page in (REPO / "README.md", *sorted(REPO.glob("docs/*.md")))
    if page.name not in {"ray.md", "development.md"}
]
# What the README runs from the sources is here installed already.
FROM_SOURCES = {"cargo run --release -p tallygram-cli --": "tallygram", "scripts/test": "true"}


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Windows would take a bare name for its own launcher of Linux.
    command = [shutil.which("bash"), "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def sentencepiece_model(letters):
    """A model of single characters, as a protocol buffer."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    def piece(text, kind):
        return field(1, field(1, text.encode()) + struct.pack("<BfBB", 0x15, -1, 0x18, kind))

    pieces = piece("<unk>", 2) + b"".join(piece(letter, 1) for letter in letters)
    return pieces + field(2, b"") + field(3, b"")


@pytest.fixture(scope="session")
def users_files(tmp_path_factory):
    """The samples, and a small stand-in for each file that a page expects its reader to have."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(REPO / "examples", folder / "examples")
    train, test = ((REPO / f"examples/harbour.{part}").read_text() for part in ("train", "test"))
    records = "".join(json.dumps({"text": line}) + "\n" for line in train.splitlines())
    contents = {
        "corpus.txt domain.txt english.txt good/a.txt notes/wings.txt": train,
        "held-out.txt lines.txt notes.txt notes/heat.txt new-notes/more.txt": test,
        "cmudict.dict": "ferry F EH R IY\nkeeper K IY P ER\nthe DH AH\nthe(2) DH IY\n",
        "german.txt": "das boot liegt im hafen\n",
        "posts.jsonl topics.jsonl crawl.jsonl.gz crawl/part-0.jsonl.gz": records,
        "crawl/part-1.jsonl.gz": records,
        "ours.csv theirs.csv firms.csv": "name\n" + train,
        "pairs.txt": (REPO / "examples/harbour.pairs").read_text(encoding="utf-8"),
    }
    for names, text in contents.items():
        for path in map(folder.joinpath, names.split()):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(
                gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode()
            )
    (folder / "en.sp.model").write_bytes(sentencepiece_model("▁abcdefghijklmnopqrstuvwxyz"))
    shell(f"""cd '{folder}'
        for name in harbour.tgm medical.tgm general.arpa.gz; do
            tallygram lm train corpus.txt --order 3 -o $name
        done
        tallygram lm train corpus.txt --tokens sentencepiece:en.sp.model -o en.arpa
        tallygram build_binary en.arpa en.arpa.bin
        tallygram align train pairs.txt >gold.links""")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, users_files):
    shutil.copytree(users_files, ".", dirs_exist_ok=True)
    text, names = page.read_text(encoding="utf-8"), {}
    for indent, kind, block in re.findall(r"^( *)```(\w+)\n(.*?)^ *```", text, re.M | re.S):
        block = re.sub(f"^{indent}", "", block, flags=re.M)
        if kind == "sh":
            for source, installed in FROM_SOURCES.items():
                block = block.replace(source, installed)
            shell(block)
        elif kind == "console":
            for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
                command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
                printed = shell(command)
                assert not shown or printed == shown, command
        elif kind == "python":
            exec(block, names)
        elif kind == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, None, None)
            failed, attempted = doctest.DocTestRunner().run(examples, clear_globs=False)
            assert attempted and not failed
            names = examples.globs
        else:
            assert kind in {"rust", "json"}, f"a block of {kind} would not be run"
    for plot in re.findall(r"!\[.*?\]\(plots/(.*?)\)", text):
        assert Path(plot).read_bytes() == (page.parent / "plots" / plot).read_bytes(), plot
    for link, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in headings]
            assert anchor in anchors, f"{link}#{anchor}"
