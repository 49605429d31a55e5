"""The table of results."""

import statistics

from bench.contender import Contender, Run

MEMORY_TARGET_MB = 64

_HEADINGS = ("", "seconds", "range", "rows/s", "speed", "target", "peak resident")


def table(contenders: list[Contender], runs: dict[str, list[Run]]) -> str:
    """In Markdown, so that it can go into the docs as it is."""
    rows = [_HEADINGS, *(_row(contender, runs) for contender in contenders)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _row(contender: Contender, runs: dict[str, list[Run]]) -> tuple[str, ...]:
    own = runs[contender.name]
    seconds = _median(own)
    speed = target = memory = ""
    if ratios := {n: _median(runs[n]) / seconds for n in contender.baselines if n in runs}:
        speed = ", ".join(
            f"{ratio:.{1 if ratio >= 2 else 2}f}x {name}" for name, ratio in ratios.items()
        )
        if contender.target_ratio:
            met = min(ratios.values()) >= contender.target_ratio
            target = f"{contender.target_ratio:.2g}x {_verdict(met)}"
    if peak := max(run.peak_resident_bytes or 0 for run in own) / 1e6:
        memory = f"{peak:.0f} MB, {MEMORY_TARGET_MB} MB {_verdict(peak < MEMORY_TARGET_MB)}"
    spread = f"{min(run.seconds for run in own):.2f}-{max(run.seconds for run in own):.2f}"
    spread = spread if len(own) > 1 else "one run"
    rate = f"{own[0].records / seconds:,.0f}"
    return (contender.name, f"{seconds:.2f}", spread, rate, speed, target, memory)


def _median(runs: list[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
