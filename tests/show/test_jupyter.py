"""What a real Jupyter Notebook shows, of one's own notebook and of a downloaded one."""

import json
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.browser import chromium
from tests.conftest import need
from tests.show.models import AWKWARD

CELLS = {
    "start": "import numpy as np, autograd as ag\nw = ag.Value(3.0)\nloss = w * w\nloss",
    "picture": "ag.draw(loss)",
    "player": "ag.draw(loss).player()",
    "solution": "ag.explain(loss, focus=w, check=True)",
    "exercise": "ag.explain(loss * 1e-9, blanks=True)",
    "arrays": "W = ag.Tensor(np.ones((2, 6)), requires_grad=True)\nag.explain((W @ W.T).tanh().sum())",
    "names": f"ag.explain(sum(ag.Value(1.0, name) for name in {[*AWKWARD, 'a b']!r}))",
    # MathJax has limits: 5 kB once it meets a macro, and a thousand matrices.
    "long": "leaves = [ag.Tensor([1.0], requires_grad=True) for _ in range(100)]\n"
    "ag.explain(np.concatenate(leaves * 8).sum())",
    "findings": "ag.diagnose(w.log() * ag.Value(np.inf))",
}
# No news and no search for updates, which would go out to the network.
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@contextmanager
def own_settings(folder, project):
    """Jupyter keeps its files in `folder`, and its kernels import the project."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(project))
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        for part in ("config", "data", "runtime"):
            patch.setenv(f"JUPYTER_{part.upper()}_DIR", str(folder / part))
        yield


@contextmanager
def served(folder):
    """A server on a free port of this machine. Gives the address of a notebook by its name."""
    token = secrets.token_hex()
    command = [sys.executable, "-m", "notebook", "--no-browser", "--allow-root", *OFFLINE]
    command += ["--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"]
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            while not (pages := list(folder.glob("runtime/jpserver-*-open.html"))):
                assert server.poll() is None, "the server did not start"
                time.sleep(0.1)
            (record,) = pages[0].parent.glob("jpserver-*.json")
            url = json.loads(record.read_text())["url"]
            yield lambda name: f"{url}notebooks/{name}?token={token}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory, pytestconfig):
    """Opens the notebook "trusted" or "untrusted", and gives its outputs by the names of CELLS."""
    nbclient, nbformat, _ = need("nbclient"), need("nbformat"), need("notebook")
    folder = tmp_path_factory.mktemp("jupyter")
    with own_settings(folder, pytestconfig.rootpath):
        cells = [nbformat.v4.new_code_cell(source) for source in CELLS.values()]
        notebook = nbformat.v4.new_notebook(cells=cells)
        nbclient.execute(notebook, cwd=folder, kernel_name="python3")
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        for name in ("trusted", "untrusted"):
            notebook.metadata.title = name  # trust goes by content, so the two have to differ
            nbformat.write(notebook, folder / f"{name}.ipynb")
        trust = [sys.executable, "-m", "jupyter", "trust", "trusted.ipynb"]
        subprocess.run(trust, cwd=folder, check=True)

        with served(folder) as address, chromium() as browser:

            def outputs(name):
                # So tall that every cell is in view, as the others are not drawn.
                page = browser.new_page(viewport={"width": 1280, "height": 30_000})
                page.goto(address(f"{name}.ipynb"))
                found = page.locator(".jp-OutputArea-output")
                found.nth(len(CELLS) - 1).wait_for(state="attached", timeout=120_000)
                return {cell: found.nth(i) for i, cell in enumerate(CELLS)}

            yield outputs


@pytest.mark.slow
@pytest.mark.parametrize("name", ["trusted", "untrusted"])
def test_every_output_shows(notebooks, name):
    outputs = notebooks(name)
    expect = need("playwright.sync_api").expect
    expect.set_options(timeout=60_000)

    def shows_an_image(output):
        expect(output.locator("img")).to_be_visible()
        assert output.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 300

    shows_an_image(outputs["picture"])
    if name == "trusted":
        expect(outputs["picture"]).to_have_attribute("data-mime-type", "image/svg+xml")
        player = outputs["player"].locator("iframe").content_frame
        player.locator(".next").click()
        expect(player.locator(".count")).to_have_text("1 / 4")
        expect(outputs["player"].locator("img")).to_be_hidden()
    else:
        shows_an_image(outputs["player"])
        expect(outputs["player"]).to_contain_text("trust the notebook")
    for cell in ("solution", "exercise", "arrays", "names", "long"):
        expect(outputs[cell].locator("mjx-math")).to_be_visible()
        assert outputs[cell].locator("mjx-merror").all_text_contents() == [], cell
        expect(outputs[cell]).to_contain_text("Gradients")
    expect(outputs["findings"]).to_contain_text("non-finite")
