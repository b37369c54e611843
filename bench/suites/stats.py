"""Log-probabilities and draws, against scipy."""

from pathlib import Path

from harness import Ratios, run, script

# Rows, outcomes, and trials in a row. Few trials and many take different paths on both sides.
SHAPES = [
    (100_000, 27, 100),
    (100_000, 27, 1_000_000),
    (100_000, 27, 20_000_000),
    (1_000, 50_000, 10_000),
    (1, 27, 100),
]
JOBS = {
    "multinomial-log": ("Multinomial log-probability", 3),
    "dirichlet-log": ("Dirichlet log-density", 3),
    "polya-log": ("Pólya log-probability", 3),
    "multinomial-draws": ("Multinomial draws", 2),
    "dirichlet-draws": ("Dirichlet draws", 2),
}
SINGLE_CALL_TARGET = 5

# These variables would hold OpenBLAS to an older processor than it has.
SCIPY = "env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE " + script("peers.scipy_stats")


def seconds(command: str, folder: Path) -> dict[str, float]:
    lines = run(command, folder).stdout.splitlines()
    return {name: float(time) for name, time in map(str.split, lines)}


def main(folder: Path) -> None:
    against_scipy("stats_speed", folder)


def against_scipy(program: str, folder: Path) -> None:
    """`program` takes a folder and a number of trials, as the example `stats_speed` does."""
    table = Ratios()
    for rows, outcomes, trials in SHAPES:
        run(f"{SCIPY} make {rows} {outcomes} {trials}", folder)
        ours = seconds(f"{program} . {trials}", folder)
        theirs = seconds(f"{SCIPY} time {rows} {outcomes} {trials}", folder)
        shape = f"{rows:,} by {outcomes:,}" if rows > 1 else f"one call, {outcomes} outcomes"
        for name, (job, batch_target) in JOBS.items():
            has_trials = not name.startswith("dirichlet")
            if has_trials or trials < 1_000_000:
                label = f"{job}, {shape}" + (f", {trials:,} trials" if has_trials else "")
                target = batch_target if rows > 1 else SINGLE_CALL_TARGET
                table.add(label, "scipy", theirs[name], ours[name], target)
