"""The release that the speeds of reading and planning are held against."""

import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Optional

from programs import Programs

RELEASE = "4e6c806"
CHECKOUT = Path(__file__).resolve().parent.parent


def baseline(programs: Programs) -> Optional[Programs]:
    """Builds it from the git history, once. None in a copy of the source that lacks that."""
    source = programs.build / "baseline"
    if not (source / "build/keeper-bench").is_file():
        archive = subprocess.run(["git", "-C", CHECKOUT, "archive", RELEASE], capture_output=True)
        if archive.returncode:
            print(f"\nRelease {RELEASE} is not in the git history, so nothing is compared with it")
            return None
        source.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        subprocess.run(["make", "-C", source], check=True, stdout=subprocess.DEVNULL)
    return replace(programs, build=source / "build")
