"""Draw images/parts.png from parts.dot: python docs/parts.py"""

from pathlib import Path

import pygraphviz

DOCS = Path(__file__).resolve().parent

if __name__ == "__main__":
    pygraphviz.AGraph(DOCS / "parts.dot").draw(DOCS / "images" / "parts.png", prog="dot")
