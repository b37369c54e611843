"""Each use of a language model, by the command and by Python, on text that nothing was tuned to."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import (
    WIDE,
    Run,
    Table,
    duration,
    median_run,
    megabytes,
    quote,
    require,
    require_close,
    run,
    script,
    unpack_wheel,
)
from harness.kenlm_tools import arpa_counts, our_perplexity, query_perplexity

# KenLM sums a sentence in single precision, which shows in a long one.
SAME = 1e-3
NAMES = {"russian": "Russian", "scripts": "13 languages", "forms": "3 million words"}
BASELINE = script("peers.lm_baselines")
WRAP = r"sed 's/.*/<s> & <\/s>/'"


@dataclass
class Bench:
    folder: Path
    table: Table

    def run(self, command: str) -> Run:
        return run(command, self.folder)

    def row(
        self, job: str, peer: tuple[str, str], command: str, *call: str
    ) -> tuple[Run, Run, Any]:
        """Times a peer, our command and our Python call, and gives what each of them printed."""
        theirs = self.run(peer[1])
        if theirs.seconds < 0.3:
            theirs = median_run(peer[1], self.folder, 3)
        ours = median_run(command, self.folder, 3) if command else None
        printed = self.run(f"{script('jobs.python_call')} {shlex.join(call)}") if call else None
        seconds, value = json.loads(printed.stdout) if printed else (None, None)
        cells = [
            f"**{theirs.seconds / time:.1f}x**" if time else ""
            for time in (ours and ours.seconds, seconds)
        ]
        self.table.row(job, peer[0], duration(theirs.seconds), *cells)
        return theirs, ours or theirs, value

    def lines(self, name: str) -> list[bytes]:
        return (self.folder / name).read_bytes().split(b"\n")[:-1]


def main(folder: Path) -> None:
    prepare(folder)
    bench = Bench(folder, Table("Job", "Peer", "Peer's time", "The command", "Python"))
    for jobs in (train_and_load, score, filter_, classify, predict, count, combine, compare):
        jobs(bench)
    calls(folder)
    growth(folder)


def prepare(folder: Path) -> None:
    """A trigram of each corpus, in each format. KenLM always gets its probing file."""
    unpack_wheel(folder)
    run(f"ln -s {quote(WIDE)}/* .", folder)
    for corpus in NAMES:
        run(f"tallygram lm train {corpus}.train --order 3 -o {corpus}.tgm", folder)
        run(f"tallygram lm convert {corpus}.tgm -o {corpus}.arpa", folder)
        run(f"tallygram build_binary {corpus}.tgm {corpus}.bin", folder)


def train_and_load(bench: Bench) -> None:
    for corpus in ("russian", "scripts"):
        lmplz = f"lmplz -o 3 -S 200M -T . --discount_fallback <{corpus}.train >t.arpa"
        call = f"LM.train(open('{corpus}.train', newline='\\n'), 3).save('t.tgm')"
        peer = "lmplz + build_binary", f"{lmplz} && build_binary t.arpa t.bin"
        job = f"Train from an iterator: {NAMES[corpus]}"
        *_, ngrams = bench.row(job, peer, "", call, "load('t.tgm').info['ngrams']")
        require(ngrams == arpa_counts(bench.folder / "t.arpa"), "both list as many n-grams")

        peer = "query", "query -v summary t.arpa <<<'и не'"
        job = f"Load ARPA: {NAMES[corpus]}"
        theirs, _, ours = bench.row(job, peer, "", "load('t.arpa').perplexity(['и не'])")
        require_close(ours, query_perplexity(theirs), SAME, job)
    for corpus in ("russian", "forms"):
        peer = "a script on ARPA", f"{BASELINE} vocabulary {corpus}.arpa >{corpus}.words"
        command = f"tallygram lm info {corpus}.tgm --vocabulary >words"
        call = f"load('{corpus}.tgm').vocabulary()"
        *_, size = bench.row(
            f"`info --vocabulary`: {NAMES[corpus]}", peer, command, call, "len(value)"
        )
        words = bench.lines("words")
        require(words == bench.lines(f"{corpus}.words") and size == len(words), "the same words")


def score(bench: Bench) -> None:
    bench.run("tr ' ' '\\n' <scripts.test >short && gzip <scripts.train >scripts.gz")
    bench.run(
        """awk '{ORS = NR % 10000 ? " " : "\\n"} 1; END {printf "\\n"}' scripts.train >long"""
    )
    for name, model, text in [
        ("Russian", "russian", "russian.test"),
        ("3 million words", "forms", "forms.test"),
        ("a word a line", "scripts", "short"),
        ("lines of 1 MB", "scripts", "long"),
        ("gzip", "scripts", "scripts.gz"),
        ("a pipe", "scripts", "-"),
    ]:
        feed = "cat scripts.train |" if text == "-" else f"<{text}"
        peer = "query", f"{feed} query -v sentence {model}.bin >theirs"
        command = f"{feed} tallygram lm score {model}.tgm {text} >ours"
        call = [f"load('{model}.tgm').score_files('{text}', 'called')"] * (text != "-")
        bench.row(f"`score`: {name}", peer, command, *call)
        theirs = sum(float(line.split()[1]) for line in bench.lines("theirs"))
        for side in ["ours", "called"][: 1 + len(call)]:
            ours = sum(float(line.split()[0]) for line in bench.lines(side))
            require_close(ours, theirs, SAME, name)


def filter_(bench: Bench) -> None:
    bench.run("awk 'NR % 20 == 0' pages.jsonl >few.jsonl")
    for name, records in [("3 MB", "few.jsonl"), ("69 MB", "pages.jsonl")]:
        peer = "json + kenlm", f"{script('peers.python_filter')} 2 1000 {records} kept scripts.bin"
        command = f"tallygram lm filter scripts.tgm {records} --max-perplexity 1000 -o k.jsonl"
        call = f"tg.Filter(load('scripts.tgm'), max_perplexity=1000).run('{records}', 'k.jsonl')"
        job = f"`filter` by a limit: {name} of pages"
        theirs, ours, summary = bench.row(job, peer, f"{command} --json", call)
        require(json.loads(ours.stdout) == summary, "the command and Python agree")
        plain = json.loads(bench.run(f"{command} --json --allow all").stdout)
        require_close(plain["kept"], int(theirs.stdout), SAME, job)

    bench.run("mkdir crawl; split -n r/8 --filter='gzip -1 >$FILE.jsonl.gz' pages.jsonl crawl/")
    peer = "json + kenlm", f"{BASELINE} keep scripts.bin 0.3 crawl theirs-kept"
    command = "rm -rf kept; tallygram lm filter scripts.tgm crawl --keep 30% -o kept/ --json"
    call = "tg.Filter(load('scripts.tgm'), keep=0.3).run('crawl', f'kept-{number}/')"
    theirs, ours, summary = bench.row("`filter --keep`: the same, gzipped", peer, command, call)
    require(json.loads(ours.stdout) == summary, "the command and Python agree")
    plain = json.loads(bench.run(f"{command} --allow all").stdout)
    require_close(plain["cuts"][0], float(theirs.stdout), SAME, "the cut")


def classify(bench: Bench) -> None:
    labels = {"ru": "russian.train", "ja": "japanese.train", "pl-uk": "forms.test"}
    for label, text in labels.items():
        bench.run(f"tallygram lm train {text} --tokens chars --order 4 -o {label}.tgm")
        bench.run(f"tallygram lm convert {label}.tgm -o {label}.arpa")
        bench.run(f"tallygram build_binary {label}.tgm {label}.bin")
    models = " ".join(f"--model {label}={label}.tgm" for label in labels)
    names = " ".join(labels)
    classifier = f"tg.Classifier({{k: load(f'{{k}}.tgm') for k in {list(labels)}}})"
    for corpus in ("japanese", "scripts"):
        peer = "a script on kenlm", f"{BASELINE} classify {corpus}.test {names} >theirs"
        command = f"tallygram lm classify {models} {corpus}.test >ours"
        call = f"{classifier}.classify_files('{corpus}.test', 'called')"
        bench.row(f"`classify` by characters: {NAMES.get(corpus, 'Japanese')}", peer, command, call)
        bench.run(f"tallygram lm classify {models} {corpus}.test --always-label >nearest")
        pairs = list(zip(bench.lines("nearest"), bench.lines("theirs"), strict=True))
        # The script does not read a line of capitals in lower case too.
        lines = (line.decode() for line in bench.lines(f"{corpus}.test"))
        plain = (4 * sum(map(str.isupper, line)) <= len(line) for line in lines)
        pairs = [pair for pair, is_plain in zip(pairs, plain, strict=True) if is_plain]
        same = sum(ours.split()[0] == theirs for ours, theirs in pairs)
        require_close(same, len(pairs), SAME, "the same labels")
        require(bench.lines("called") == bench.lines("ours"), "the command and Python agree")


def predict(bench: Bench) -> None:
    for corpus in ("russian", "forms"):
        context = " ".join(bench.lines(f"{corpus}.test")[0].decode().split()[:2])
        arguments = f"{corpus}.bin {corpus}.words {shlex.quote(context)}"
        peer = "a script on kenlm", f"{BASELINE} next_tokens {arguments}"
        command = f"tallygram lm next {corpus}.tgm --json -- {shlex.quote(context)}"
        call = f"load('{corpus}.tgm').next_tokens({context!r})"
        theirs, ours, best = bench.row(f"`next`: {NAMES[corpus]}", peer, command, call)
        require([list(json.loads(row).values()) for row in ours.stdout.splitlines()] == best, call)
        require_close(sum(p for _, p in best), sum(json.loads(theirs.stdout)), SAME, call)
    for corpus, sentences in [("russian", 5_000), ("scripts", 20_000)]:
        peer = "a script on ARPA", f"{BASELINE} sample {corpus}.arpa {sentences}"
        command = f"tallygram lm sample {corpus}.arpa --count {sentences}"
        call = f"load('{corpus}.arpa').sample({sentences}, seed=0)"
        job = f"`sample` {sentences:,} from ARPA: {NAMES[corpus]}"
        theirs, ours, drawn = bench.row(job, peer, command, call)
        require(ours.stdout.split("\n")[:-1] == drawn, "the command and Python agree")
        require_close(len(ours.stdout.split()), len(theirs.stdout.split()), 0.1, "tokens drawn")


def count(bench: Bench) -> None:
    for corpus in ("russian", "scripts"):
        bench.run(f"{WRAP} {corpus}.train >wrapped")
        peer = "IRSTLM's ngt", "irstlm ngt -i=wrapped -n=3 -gooout=y -o=theirs"
        command = f"tallygram lm count {corpus}.train --order 3 -o ours --json"
        call = f"tg.count_ngrams(Path('{corpus}.train'), 'called', 3)['ngrams']"
        _, ours, ngrams = bench.row(f"`count`: {NAMES[corpus]}", peer, command, call)
        # It writes only trigrams, and also those that span two sentences.
        within = int(bench.run("grep -acv ' <s>' theirs").stdout)
        require(json.loads(ours.stdout)["ngrams"] == ngrams, "the command and Python agree")
        require_close(ngrams[2], within, SAME, "trigrams")


def combine(bench: Bench) -> None:
    """IRSTLM reads only sorted ARPA, so both sides take its own Witten-Bell trigrams."""
    for corpus in ("russian", "scripts"):
        bench.run(f"{WRAP} {corpus}.test >dev; {WRAP} {corpus}.train | split -n r/2 - half")
        for half in ("aa", "ab"):
            bench.run(f"irstlm tlm -tr=half{half} -n=3 -lm=wb -ps=no -bo=no -o={half}.arpa")
        (bench.folder / "list").write_text("LMINTERPOLATION 2\n0.5 aa.arpa\n0.5 ab.arpa\n")
        peer = "IRSTLM's interpolate-lm", "irstlm interpolate-lm list weights -learn=dev"
        command = "tallygram lm mix aa.arpa ab.arpa --dev dev -o mixed.tgm --json"
        call = "LM.mix([load('aa.arpa'), load('ab.arpa')], dev='dev')"
        summary = "value.summary['weights']"
        _, ours, weights = bench.row(f"`mix`: {NAMES[corpus]}", peer, command, call, summary)
        require(json.loads(ours.stdout)["weights"] == weights, "the command and Python agree")
        require_close(weights[0], float(bench.lines("weights")[1].split()[0]), 0.05, "a weight")

        prune = "irstlm prune-lm -t=3e-6 aa.arpa theirs.arpa"
        size = bench.run(f"{prune} >&2; stat -c %s theirs.arpa").stdout.strip()
        found = bench.run(f"tallygram lm prune aa.arpa --size {size} -o ours.arpa --json").stdout
        threshold = json.loads(found)["threshold"]
        command = f"tallygram lm prune aa.arpa --threshold {threshold} -o ours.arpa"
        call = f"load('aa.arpa').prune({threshold}).save('called.arpa')"
        bench.row(f"`prune`: {NAMES[corpus]}", ("IRSTLM's prune-lm", prune), command, call)
        for side in ("ours.arpa", "called.arpa"):
            require_close((bench.folder / side).stat().st_size, int(size), 0.04, "the size")
        dev = bench.folder / "dev"
        mine, other = (our_perplexity(f"{s}.arpa", dev, bench.folder) for s in ("ours", "theirs"))
        require(mine < 1.01 * other, f"perplexity {mine} is no worse than the peer's {other}")


def compare(bench: Bench) -> None:
    for corpus in ("russian", "scripts"):
        lmplz = f"lmplz -o $order -S 200M -T . --discount_fallback <{corpus}.train >t.arpa"
        each = f"{lmplz} && query -v summary t.arpa <{corpus}.test"
        peer = "lmplz + query", f"for order in 3 2; do {each}; done"
        options = f"--test {corpus}.test --order 3,2 --smoothing kneser-ney --json"
        command = f"tallygram lm compare {corpus}.train {options}"
        arguments = f"Path('{corpus}.train'), '{corpus}.test', order=[3, 2], smoothing='kneser-ney'"
        call = f"tg.compare({arguments}).rows[0]['perplexity']"
        theirs, ours, value = bench.row(f"`compare`: {NAMES[corpus]}", peer, command, call)
        first = json.loads(ours.stdout.splitlines()[0])["perplexity"]
        require(first == value, "the command and Python agree")
        require_close(value, query_perplexity(theirs), SAME, "perplexity")


def calls(folder: Path) -> None:
    """Python's loops over lines and words, against those over `kenlm`."""
    columns = []
    for corpus, repeats in [("russian", 10), ("forms", 2)]:
        for kind in ("tgm", "bin"):
            files = f"{corpus}.bin {corpus}.{kind} {corpus}.test"
            printed = run(f"{script('jobs.python_scoring')} {files} {repeats}", folder).stdout
            rows = map(str.split, printed.splitlines())
            columns.append({job: float(theirs) / float(ours) for job, theirs, ours in rows})
    table = Table("Call", "Russian: `.tgm`", "Probing", "3 million words: `.tgm`", "Probing")
    for job in columns[0]:
        table.row(f"`{job}`", *(f"**{column[job]:.1f}x**" for column in columns))


def growth(folder: Path) -> None:
    """A tenth of the text of three million words, and all of it, each with its own trigram."""
    run("awk 'NR % 10 == 0' forms.train >1.txt; ln -s forms.train 10.txt", folder)
    run("tallygram lm train 1.txt --order 3 -o 1.tgm; ln -s forms.tgm 10.tgm", folder)
    table = Table("Command", "Time", "Memory", "Tenfold: time", "Memory")
    for command in [
        "score $n.tgm $n.txt -o /dev/null",
        "filter $n.tgm $n.txt --keep 30% -o /dev/null",
        "classify --model a=$n.tgm --model b=russian.tgm $n.txt -o /dev/null",
        "sample $n.tgm --count ${n}0000 >/dev/null",
        "next $n.tgm ''",
        "count $n.txt --order 3 -o /dev/null",
        "mix $n.tgm russian.tgm --weights 0.5,0.5 -o out.tgm",
        "prune $n.tgm --size $((n * 30))M -o out.tgm",
        "compare $n.txt --test forms.test --order 2 --smoothing kneser-ney,katz",
        "info $n.tgm --verify",
    ]:
        runs = [run(f"n={n}; tallygram lm {command}", folder) for n in (1, 10)]
        cells = [(duration(each.seconds), megabytes(each.peak_bytes)) for each in runs]
        table.row(f"`{command.split()[0]}`", *cells[0], *cells[1])
