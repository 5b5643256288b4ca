"""Read the numbers in published tables and figures. Nothing here imports cohortex."""

import csv
import html
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

_SVG = "{http://www.w3.org/2000/svg}"


def csv_rows(path):
    """Return a file's rows by their columns, or none if it was not published."""
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) if path.exists() else []


def html_rows(page):
    """Return the text of the cells in each row of some HTML."""
    rows = re.findall(r"(?s)<tr.*?</tr>", page)
    return [[_text(cell) for cell in re.findall(r"(?s)<t[hd]\b.*?</t[hd]>", row)] for row in rows]


def _text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


@dataclass
class Shape:
    """A line, a bar or a set of markers, in the units of its axes."""

    kind: str
    style: str
    points: np.ndarray


@dataclass
class Panel:
    texts: list[str]
    shapes: list[Shape]

    def points(self, kind, style):
        chosen = [shape.points for shape in self.shapes if shape.kind == kind and style in shape.style]
        return np.concatenate([np.empty((0, 2)), *chosen])


def panels(path):
    """Return each panel of a figure, or none if it was not published."""
    if not path.exists():
        return []
    return [_panel(axes) for axes in _groups(ElementTree.parse(path).getroot(), "axes_")]


def _groups(element, prefix):
    return [group for group in element.iter(f"{_SVG}g") if group.get("id", "").startswith(prefix)]


def _panel(axes):
    scales, shapes = [_scale(axes, "x"), _scale(axes, "y")], []
    for group in axes:
        kind = group.get("id", "").rpartition("_")[0]
        markers = list(group.iter(f"{_SVG}use")) if kind == "line2d" else []
        if markers:
            drawn = [(markers[0].get("style"), [(each.get("x"), each.get("y")) for each in markers])]
        else:
            clipped = [path for path in group.findall(f"{_SVG}path") if path.get("clip-path")]
            drawn = [(path.get("style"), re.findall(r"[ML] (\S+) (\S+)", path.get("d", ""))) for path in clipped]
        for style, places in drawn:
            x, y = np.array(places, float).reshape(-1, 2).T
            shapes.append(Shape(kind, style, np.column_stack([scales[0](x), scales[1](y)])))
    return Panel([each.text for each in axes.iter(f"{_SVG}text")], shapes)


def _scale(axes, axis):
    """Return the function from a place on the page to a value, found from the ticks and their labels."""
    ticks = _groups(axes, f"{axis}tick_")
    if len(ticks) < 2:
        return np.poly1d([1, 0])
    places = [float(next(tick.iter(f"{_SVG}use")).get(axis)) for tick in ticks]
    values = [float(next(tick.iter(f"{_SVG}text")).text.replace("\u2212", "-")) for tick in ticks]
    return np.poly1d(np.polyfit(places, values, 1))
