"""Reads an HTML report as a tree, and its charts as a person would: by their axes."""

import math
import re
from html.parser import HTMLParser

PLOT_UNITS = 10_000
FACTORS = {"": 1, "/s": 1, "k": 1e3, "M": 1e6, "µs": 1e-3, "ms": 1, "s": 1e3, "B": 1,
           "KiB": 2**10, "MiB": 2**20, "%": 1}


def number(text):
    """A figure as the page shows it, with times in milliseconds. None for a gap."""
    if text == "none":
        return None
    digits, unit = re.fullmatch(r"([\d,.]+) ?(.*)", text).groups()
    return float(digits.replace(",", "")) * FACTORS[unit]


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, attributes, []
        self.classes = set(attributes.get("class", "").split())

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def find(self, tag=None, *classes):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                if tag in (None, child.tag) and child.classes >= set(classes):
                    found.append(child)
                found += child.find(tag, *classes)
        return found

    def texts(self, tag, *classes):
        return [element.text for element in self.find(tag, *classes)]


class Page(HTMLParser):
    """Fails on markup that does not nest."""

    def __init__(self, source):
        super().__init__()
        self.root = Element("", {})
        self.open = [self.root]
        self.feed(source)
        self.close()
        assert self.open == [self.root]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)

    @property
    def sections(self):
        return [section.attributes["id"] for section in self.root.find("section")]

    @property
    def verdict(self):
        return self.root.find("div", "verdict")[0]

    @property
    def tiles(self):
        return {tile.texts("dt")[0]: tile.texts("dd")[0]
                for tiles in self.root.find("dl") for tile in tiles.find("div")}

    def cards(self, title):
        return [card for card in self.root.find(None, "card") if card.texts("h3") == [title]]

    def rows(self, title):
        (card,) = self.cards(title)
        return [row.texts("td") for row in card.find("tr")[1:]]

    def chart(self, title):
        (card,) = self.cards(title)
        return Chart(card)


class Chart:
    def __init__(self, card):
        self.card = card
        self.legend = card.texts("li")
        self.is_logarithmic = "log scale" in card.texts("span", "unit")[0]

    def ticks(self, axis):
        """Each label's place in plot units, and its value."""
        return [(float(label.attributes[axis][:-1]) * PLOT_UNITS / 100, number(label.text))
                for label in self.card.find("text", axis)]

    def value_at(self, axis, place):
        (start, low), *_, (end, high) = self.ticks(axis)
        share = (float(place) - start) / (end - start)
        if axis == "y" and self.is_logarithmic:
            return low * math.pow(high / low, share)
        return low + (high - low) * share

    def hovered(self, label):
        """A line's values on hover, each with the heading above it."""
        columns = (title.split("\n") for title in self.card.texts("title"))
        return [(heading, number(row.split("\t")[1]))
                for heading, *rows in columns for row in rows if row.split("\t")[0] == label]

    def values(self, label):
        return [value for _, value in self.hovered(label)]

    def path(self, label, kind="line"):
        pen = self.card.find("i")[self.legend.index(label)].classes - {"swatch"}
        (path,) = [path for path in self.card.find("path") if path.classes == pen | {kind}]
        return path.attributes["d"]

    def drawn(self, label):
        """The height of each of a line's steps, read off the axis."""
        return [self.value_at("y", place) for place in re.findall(r"V(\d+)", self.path(label))]
