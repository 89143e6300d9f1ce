"""A terminal emulator's screen as an SVG picture."""

from itertools import groupby
from xml.sax.saxutils import escape

CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 9, 19, 14, 12
BACKGROUND = "#1c2128"
COLOURS = {"default": "#d1d7e0", "red": "#ff7b72", "green": "#6bc46d", "brown": "#e3b341",
           "cyan": "#56d4dd"}


def spans(row, columns):
    """Each stretch of cells that look alike: its first column, its look and its text."""
    for _, group in groupby(range(columns), lambda x: row[x]._replace(data=row[x].data == "─")):
        places = list(group)
        yield places[0], row[places[0]], "".join(row[x].data for x in places)


def shapes(column, line, look, text):
    """Each letter is placed, so the columns hold in any font."""
    left, top, colour = column * CELL_WIDTH, line * CELL_HEIGHT, COLOURS[look.fg]
    width = len(text) * CELL_WIDTH
    if look.reverse:
        yield f'<rect x="{left}" y="{top}" width="{width}" height="{CELL_HEIGHT}" fill="{colour}"/>'
    if look.data == "─":
        yield f'<path d="M{left} {top + CELL_HEIGHT / 2}h{width}" stroke="{colour}" opacity=".5"/>'
    elif text.strip():
        places = " ".join(str(left + at * CELL_WIDTH) for at in range(len(text.rstrip())))
        weight = ' font-weight="bold"' if look.bold else ""
        yield (f'<text x="{places}" y="{top + BASELINE}" xml:space="preserve"{weight} '
               f'fill="{BACKGROUND if look.reverse else colour}">{escape(text.rstrip())}</text>')


def picture(emulator):
    width = emulator.columns * CELL_WIDTH + 2 * MARGIN
    height = emulator.lines * CELL_HEIGHT + 2 * MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="15">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})">',
        *(shape for line in range(emulator.lines)
          for column, look, text in spans(emulator.buffer[line], emulator.columns)
          for shape in shapes(column, line, look, text)),
        "</g></svg>", ""])
