"""The curves of a training run as one SVG picture, with a small plot for each measure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from blindplay.training.dataset import Json

_COLUMNS = 3
_CELL_WIDTH, _CELL_HEIGHT = 300, 190
_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 34, 232, 124  # of the plot within its cell


def draw_curves(curves: Mapping[str, Sequence[Json]], path: Path) -> None:
    plots = [
        _plot(f"{stage}: {name}", [step[name] for step in steps])
        for stage, steps in curves.items()
        if steps
        for name in steps[0]
        if name != "step"
    ]
    cells = "".join(
        f'<g transform="translate({n % _COLUMNS * _CELL_WIDTH + _LEFT} '
        f'{n // _COLUMNS * _CELL_HEIGHT + _TOP})">{plot}</g>\n'
        for n, plot in enumerate(plots)
    )
    width, height = _COLUMNS * _CELL_WIDTH, -(-len(plots) // _COLUMNS) * _CELL_HEIGHT
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="11">\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{cells}</svg>\n',
        encoding="utf-8",
    )


def _plot(title: str, values: Sequence[float]) -> str:
    low, high = min(0.0, *values), max(0.01, *values)
    pace = _WIDTH / max(1, len(values) - 1)
    points = " ".join(
        f"{step * pace:.1f},{_HEIGHT * (high - value) / (high - low):.1f}"
        for step, value in enumerate(values)
    )
    return (
        f'<text y="-12" font-size="13" font-weight="bold">{title}</text>'
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#999"/>'
        f'<polyline points="{points}" fill="none" stroke="#1e63b4" stroke-width="2"/>'
        f'<text x="-6" y="8" text-anchor="end">{high:.2f}</text>'
        f'<text x="-6" y="{_HEIGHT}" text-anchor="end">{low:.2f}</text>'
        f'<text y="{_HEIGHT + 16}">step 1</text>'
        f'<text x="{_WIDTH}" y="{_HEIGHT + 16}" text-anchor="end">{len(values)}</text>'
    )
