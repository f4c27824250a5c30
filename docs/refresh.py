"""Run the Python blocks of some pages, and put what they print and draw back into the pages.

    python docs/refresh.py docs/tutorial.md

A ``text`` block right after a Python block gets its output, and an image after that its figure.
The code runs in the current folder.
"""

import io
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt

BLOCK = re.compile(
    r"(?P<head>^```python\n(?P<code>.*?)^```\n)"
    r"(?P<output>\n```text\n.*?^```\n)?"
    r"(?P<tail>\n!\[[^\]]*\]\((?P<image>[^)]*\.png)\))?",
    re.MULTILINE | re.DOTALL,
)


def refresh(page: Path) -> None:
    namespace = {"__name__": "__main__"}

    def run(block: re.Match) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(block["code"], namespace)
        if block["image"] and plt.get_fignums():
            plt.savefig(page.parent / block["image"], dpi=100, bbox_inches="tight")
        plt.close("all")
        lines = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        output = f"\n```text\n{lines}```\n" if block["output"] else ""
        return block["head"] + output + (block["tail"] or "")

    page.write_text(BLOCK.sub(run, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
