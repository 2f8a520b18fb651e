"""Aligned tables, and the targets that their figures are held to."""

from statistics import median
from typing import Sequence


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(len(cell) for cell in column) for column in zip(*lines)]
    print(f"\n{title}")
    for line in lines:
        cells = [cell.rjust(width) for cell, width in zip(line[1:], widths[1:])]
        print("  ".join(["", line[0].ljust(widths[0]), *cells]).rstrip(), flush=True)


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


class Targets:
    """Each check gives two cells, the target and the verdict. Figures are judged unrounded."""

    def __init__(self) -> None:
        self.missed = 0

    def judge(self, target: str, met: bool) -> list[str]:
        self.missed += not met
        return [target, "met" if met else "MISSED"]

    def at_most(self, value: float, limit: float) -> list[str]:
        return self.judge(f"<= {limit:g}", value <= limit)

    def at_least(self, value: float, limit: float) -> list[str]:
        return self.judge(f">= {limit:g}", value >= limit)

    def under(self, value: float, limit: float) -> list[str]:
        return self.judge(f"< {limit:g}", value < limit)
