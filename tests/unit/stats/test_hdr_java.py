"""Our histogram encoding against HdrHistogram's own Java library, in both directions.

Two tools, one on each library, answer every line of input with one line:

    encode VALUE COUNT ...      the histogram in base64
    decode BASE64 PERCENT ...   total; start, end and count of each used bucket; percentiles
"""

import random
import subprocess
from pathlib import Path

import pytest
from servers import SHORT_LIVED_JAVA_OPTIONS

JAVA_TOOL = [
    "java",
    *SHORT_LIVED_JAVA_OPTIONS,
    "-cp",
    "/usr/share/java/hdrhistogram.jar",  # from libhdrhistogram-java
    Path(__file__).with_name("HistogramTool.java"),
]
PERCENTS = "1 10 25 50 75 90 95 99 99.9 99.99 100"

draw = random.Random(1)
SAMPLES = {
    "empty": [],
    "zero": [(0, 1)],
    "small_gaps": [(1, 1), (3, 2), (6, 3), (7, 1)],
    "bucket_edges": [(2**bits + step, 1) for bits in range(9, 33) for step in (-1, 0, 1)],
    "over_an_hour": [(5, 1), (10**12, 2)],
    "nine_byte_count": [(100, 2**60), (5000, 1)],
    "latencies": [(int(draw.lognormvariate(7, 2)), 1) for _ in range(10007)],
}


def ask(tool, lines):
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run(tool, input=text, stdout=subprocess.PIPE, text=True, check=True)
    answers = done.stdout.splitlines()
    assert len(answers) == len(lines)
    return answers


@pytest.fixture(scope="module")
def readings(build_dir):
    """What each reader makes of each writer's text. Batched, because Java is slow to start."""
    tools = {"ours": [build_dir / "tests" / "histogram_tool"], "java": JAVA_TOOL}
    encodes = ["encode" + "".join(f" {v} {n}" for v, n in pairs) for pairs in SAMPLES.values()]
    texts = {
        (writer, sample): text
        for writer, tool in tools.items()
        for sample, text in zip(SAMPLES, ask(tool, encodes))
    }
    decodes = [f"decode {text} {PERCENTS}" for text in texts.values()]
    return {
        (reader, *source): [part.split() for part in answer.split(";")]
        for reader, tool in tools.items()
        for source, answer in zip(texts, ask(tool, decodes))
    }


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("reader, writer", [("java", "ours"), ("ours", "java")])
def test_each_library_reads_the_other_as_java_reads_itself(readings, reader, writer, sample):
    total, buckets, percentiles = readings[reader, writer, sample]
    _, java_buckets, java_percentiles = readings["java", "java", sample]
    assert total == [str(sum(count for _, count in SAMPLES[sample]))]
    assert buckets == java_buckets
    # Java ranks in doubles, which cannot tell 2^60 from 2^60 + 1.
    if sample != "nine_byte_count":
        assert percentiles == java_percentiles
