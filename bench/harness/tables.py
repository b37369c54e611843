"""Checks that both sides did the same work, and prints their times."""


def require(holds: bool, claim: str) -> None:
    """Stops the benchmark unless both sides did the same work."""
    if not holds:
        raise SystemExit(f"not true: {claim}")


def require_close(ours: float, theirs: float, tolerance: float, what: str) -> None:
    claim = f"{what}: ours {ours} is within {tolerance:g} (relative) of the peer's {theirs}"
    require(abs(ours - theirs) <= tolerance * abs(theirs), claim)


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def duration(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-4 else f"{seconds * 1e6:.3g} µs"


class Table:
    """A Markdown table that is printed a row at a time."""

    def __init__(self, *headings: str) -> None:
        print()
        self.row(*headings)
        print("|" + "---|" * len(headings))

    def row(self, *cells: str) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)


class Ratios(Table):
    """Wall times side by side."""

    def __init__(self) -> None:
        super().__init__("Job", "Peer", "Peer's time", "Ours", "Ratio", "Target")

    def add(self, job: str, peer: str, theirs: float, ours: float, target: float) -> None:
        ratio = theirs / ours
        verdict = f"{target:g}x" + ("" if ratio >= target else ", missed")
        self.row(job, peer, duration(theirs), duration(ours), f"**{ratio:.1f}x**", verdict)
