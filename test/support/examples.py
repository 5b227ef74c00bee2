"""The code blocks in Markdown pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "test" / "released" / "0.1.0"


def python_blocks(page):
    return re.findall(r"```(?:python|py)\n(.*?)```", page.read_text(), re.S)


def released_example(name):
    """The example under that heading, as the docs of version 0.1.0 had it."""
    text = (RELEASED / "examples.md").read_text()
    return re.search(rf"## {name}\n\n```python\n(.*?)```", text, re.S)[1]
