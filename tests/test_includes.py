"""The #include lines of src/ point one way, as the table in docs/architecture.md lists."""

import graphlib
import re

from harness import CHECKOUT

SOURCES = CHECKOUT / "src"


def listed_folders():
    """For each folder in the table, those that it names."""
    page = (CHECKOUT / "docs/architecture.md").read_text()
    table = page.partition("| `src/` |")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", table, re.MULTILINE)
    return {folder: set(re.findall(r"\w+", listed)) for folder, listed in rows}


def allowed_folders():
    """The same with the folder itself and all that follows from it. A cycle raises an error."""
    listed, allowed = listed_folders(), {}
    for folder in graphlib.TopologicalSorter(listed).static_order():
        allowed[folder] = {folder}.union(*(allowed[lower] for lower in listed[folder]))
    return allowed


def test_the_table_has_every_folder():
    assert set(listed_folders()) == {path.name for path in SOURCES.iterdir() if path.is_dir()}


def test_a_folder_includes_only_what_the_table_allows():
    allowed = allowed_folders()
    files = [path.relative_to(SOURCES) for path in SOURCES.glob("*/**/*.[ch]")]
    includes = [(file, header) for file in files
                for header in re.findall(r'^# *include "(.+)"', (SOURCES / file).read_text(),
                                         re.MULTILINE)]
    assert includes
    assert [f"{file} includes {header}" for file, header in includes
            if header.partition("/")[0] not in allowed[file.parts[0]]] == []
