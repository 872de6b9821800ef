"""Run the lessons, and put a small copy of each one's main figure in images/gallery/.

python docs/gallery.py          # all of them
python docs/gallery.py 04 09    # only these
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).resolve().parent
MOST_BYTES = 60_000


def main_figure(lesson: Path) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"MPLBACKEND": "Agg"}
        subprocess.run([sys.executable, lesson], cwd=folder, env=environment, check=True)
        with Image.open(Path(folder, "runs", lesson.stem, "main.png")) as image:
            return image.convert("RGB")


def shrunk(image: Image.Image) -> bytes:
    """The largest PNG of it that stays under the limit, with fewer colours if need be."""
    for width in range(1000, 200, -50):
        small = image.copy()
        small.thumbnail((width, 0.7 * width), Image.Resampling.LANCZOS)
        # The first keeps a pale grey apart from white, and the second packs better.
        methods = Image.Quantize.MAXCOVERAGE, Image.Quantize.FASTOCTREE
        for version in (small, *(small.quantize(256, method) for method in methods)):
            version.save(file := io.BytesIO(), "PNG", optimize=True)
            if file.tell() < MOST_BYTES:
                return file.getvalue()
    raise ValueError(f"This figure does not fit in {MOST_BYTES:,} bytes.")


if __name__ == "__main__":
    gallery = DOCS / "images" / "gallery"
    gallery.mkdir(parents=True, exist_ok=True)
    for lesson in sorted((DOCS.parent / "demos").glob("[0-9]*.py")):
        if lesson.name.startswith(tuple(sys.argv[1:]) or ""):
            print(f"--- {lesson.name}", flush=True)
            (gallery / f"{lesson.stem}.png").write_bytes(shrunk(main_figure(lesson)))
