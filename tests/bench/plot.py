"""Series over time, one above another, as SVG."""

WIDTH, PANEL, LEFT, GAP = 640, 90, 60, 40


def panel(title: str, values: list[float], top: int) -> str:
    peak, bottom = max(values) or 1, top + PANEL
    step = WIDTH / (len(values) - 1)
    points = " ".join(
        f"{LEFT + at * step:.0f},{bottom - PANEL * value / peak:.0f}"
        for at, value in enumerate(values)
    )
    return (
        f'<text x="{LEFT}" y="{top - 10}" font-weight="bold">{title}</text>\n'
        f'<text x="{LEFT - 8}" y="{top + 4}" text-anchor="end">{peak:,.0f}</text>\n'
        f'<text x="{LEFT - 8}" y="{bottom + 4}" text-anchor="end">0</text>\n'
        f'<path d="M{LEFT} {top}h{WIDTH}M{LEFT} {bottom}h{WIDTH}" stroke="#ddd"/>\n'
        f'<polyline points="{points}" fill="none" stroke="#b4530a" stroke-width="2"/>\n'
    )


def stacked(panels: dict[str, list[float]], seconds: float) -> str:
    height = len(panels) * (PANEL + GAP) + 30
    drawn = [
        panel(title, values, GAP + at * (PANEL + GAP))
        for at, (title, values) in enumerate(panels.items())
    ]
    ticks = [
        f'<text x="{LEFT + WIDTH * second / seconds:.0f}" y="{height - 10}" '
        f'text-anchor="middle">{second} s</text>\n'
        for second in range(0, int(seconds) + 1, 10)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 20}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#333">\n'
        f'<rect width="100%" height="100%" fill="#fff"/>\n{"".join(drawn + ticks)}</svg>\n'
    )
