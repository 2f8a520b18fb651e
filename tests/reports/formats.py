"""Reads CSV, JUnit XML and Markdown strictly, with no code of the product."""

import csv
import io
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter

# What a user may put in a name, and how it must read: unprintable bytes are spelt out.
AWKWARD_TEXTS = {text: text for text in (
    "=1+1", "+1", "-1", "@SUM(A1)", "＝1", 'a,"b"', 'a;=1;"@b', '"=1', "a|b", "a\\|b", "|",
    "<b>x</b>", "</details>", "]]>", "&amp;", "`x`", "``` a`", "**x** _y_ ~~z~~", "[a](b) ![c](d)",
    "# 1", "1. a", "---", "#17 @someone", ":smile:", "www.example.com http://example.com", "$x$",
    "café 日本",
)} | {
    "\t=1": "\\x09=1", "a\r\n=1": "a\\x0d\\x0a=1", "a\n\n# b": "a\\x0a\\x0a# b",
    "\x1b[31m\x01": "\\x1b[31m\\x01", "a\udcff\udcc3": "a\\xff\\xc3", "\uffff": "\\xef\\xbf\\xbf",
}


# ---- CSV ----

def csv_rows(text):
    titles, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert len(set(titles)) == len(titles)
    return [dict(zip(titles, row, strict=True)) for row in rows]


def formulas_in(text):
    """The cells that a spreadsheet would compute, whether it splits at commas or at semicolons."""
    cells = [cell for delimiter in ",;"
             for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
             for cell in row]
    return [cell for cell in cells if re.match(r"\s*[-=+@＝]", cell)
            and not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", cell)]


def without_guards(cell):
    return re.sub("(^|;)'", r"\1", cell)


# ---- JUnit ----

def outcome_of(case):
    tags = [child.tag for child in case if child.tag != "system-out"]
    assert len(tags) <= 1
    return tags[0] if tags else "passed"


def junit_suites(text):
    """Every count in the document must be that of the cases below it."""
    root = ElementTree.fromstring(text.encode())
    assert root.tag == "testsuites"
    for element in (root, *root):
        counts = Counter(outcome_of(case) for case in element.iter("testcase"))
        assert [int(element.get(key)) for key in ("tests", "failures", "errors", "skipped")] == [
            counts.total(), counts["failure"], counts["error"], counts["skipped"]]
    return list(root)


def outcomes(suite):
    return {case.get("name"): outcome_of(case) for case in suite.iter("testcase")}


def properties(suite):
    return {each.get("name"): each.get("value") for each in suite.iter("property")}


# ---- Markdown ----

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
INLINE_MARKUP = re.compile(r"[][*~<>&#@$`\\]|\b_|_\b|://|www\.|(^| ):\w+:")
BLOCK_MARKUP = re.compile(r"([-+=]+|\d+[.)])( |$)|    ")
FOLDS = re.compile(r"<details><summary>[\w ]+</summary>|</details>")


def rendered(source):
    """What the reader sees. Beside code and bold type, nothing in it may be markup."""
    pieces = CODE_SPAN.split(re.sub(r"^\*\*(.+)\*\*$", r"\1", source))
    text = ""
    for plain, code in zip(pieces[::3], [*pieces[2::3], ""]):
        plain = plain.replace("\\|", "|")
        assert not INLINE_MARKUP.search(plain), source
        text += plain + re.sub(r"^ (.+) $", r"\1", code)
    return text


def cells_of(line):
    before, *cells, after = re.split(r"(?<!\\)\|", line)
    assert before == after == ""
    return [cell.strip() for cell in cells]


class Markdown:
    def __init__(self, source):
        self.headings, self.paragraphs, self.items, self.tables = [], [], [], []
        assert source.count("\n<details>") == source.count("\n</details>")
        for block in source.removesuffix("\n").split("\n\n"):
            lines = block.split("\n")
            if block.startswith("| "):
                self.add_table(*map(cells_of, lines))
            elif block.startswith("- "):
                assert all(line[:2] == "- " and not BLOCK_MARKUP.match(line[2:]) for line in lines)
                self.items += [rendered(line[2:]) for line in lines]
            else:
                assert len(lines) == 1 and not BLOCK_MARKUP.match(block), block
                if block.startswith("### "):
                    self.headings.append(rendered(block[4:]))
                elif not FOLDS.fullmatch(block):
                    self.paragraphs.append(rendered(block))

    def add_table(self, titles, rule, *rows):
        assert len(rule) == len(titles) and set(rule) <= {"---", "--:"}
        self.tables.append([dict(zip(map(rendered, titles), map(rendered, row), strict=True))
                            for row in rows])

    def table(self, title):
        """The rows of the first table with that column, by their cells in it."""
        return {row[title]: row for row in next(rows for rows in self.tables if title in rows[0])}
