"""Reads an HTML report as a tree, and its charts as a person would: by their axes."""

import json
import math
import re
from html.parser import HTMLParser

from harness import CHECKOUT

STORED = CHECKOUT / "tests/data/results"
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
                for tiles in self.root.find("dl", "tiles") for tile in tiles.find("div")}

    @property
    def subject(self):
        (facts,) = self.root.find("dl", "subject")
        return dict(zip(facts.texts("dt"), facts.texts("dd")))

    @property
    def lanes(self):
        """Each host's roles, in the order of time."""
        return {lane.texts("p")[0]: lane.texts("text") for lane in self.root.find("div", "lane")}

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


def stored(name):
    return json.loads((STORED / f"v1-{name}.json").read_text())


def source_of(bench, *documents):
    paths = [bench.write(f"{index}.json", json.dumps(each)).name
             for index, each in enumerate(documents)]
    return bench.run(None, "report", *paths, "--html", "-").expect(0).stdout


def checked(source):
    """Every page that a test reads must be self-contained, and have only sane coordinates."""
    page = Page(source)
    for element in page.root.find():
        assert element.tag not in ("img", "link", "iframe", "object")
        for name, value in element.attributes.items():
            assert not re.match("on|src|style", name)
            assert name != "href" or value[1:] in page.sections
            if name in ("d", "x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "width", "height"):
                assert value == "-8" or re.fullmatch(r"[\d.% MLHVZh]+", value), (name, value)
    assert not re.search(r"\b(nan|inf)\b", "\n".join(page.root.texts("svg")))
    assert not re.search(r"url\(|@import|//", page.root.texts("style")[0])
    return page


def page_of(bench, *documents):
    return checked(source_of(bench, *documents))


def written(bench):
    return checked((bench.folder / "page.html").read_text())


def long_run(seconds, peak_second):
    """The stored failover, drawn out: calm seconds, an outage, and then its worst latency."""
    document = stored("failover")
    busy = [each for each in document["intervals"] if "max" in each]
    calm, peak = (pick(busy, key=lambda each: each["max"]) for pick in (min, max))
    document["outages"][0].update(start_seconds=peak_second - 2, duration_seconds=2)
    document.update(duration_seconds=seconds, intervals=[
        {**(peak if second == peak_second else calm), "start_seconds": second,
         "duration_seconds": 1} for second in range(seconds)])
    return document, calm, peak
