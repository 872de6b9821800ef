"""The static site: exported once, and served from a subfolder of a web server on this machine."""

import functools
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from nn.cli import main
from tests.conftest import missing
from tests.screens import wait_for

SUBFOLDER = "a course/play"


def exported_once(tmp_path_factory):
    """The root of the web server. Of xdist's workers, the first to ask does the export."""
    if shutil.which("npm") is None:
        missing("npm")
    session = tmp_path_factory.getbasetemp()
    root = (session.parent if session.name.startswith("popen-") else session) / "www"
    status = root / "status"
    try:
        root.mkdir()
    except FileExistsError:
        wait_for(lambda: status.exists() and status.read_text(), "the export")
    else:
        status.write_text(str(main(["play", "--export", str(root / SUBFOLDER)])))
    assert status.read_text() == "0", "the export failed"
    return root


class _Plain(SimpleHTTPRequestHandler):
    """As old a server as any: it knows the types of these three kinds of file, and of no other."""

    def guess_type(self, path):
        kinds = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
        return kinds.get(path.rpartition(".")[2], "application/octet-stream")

    def end_headers(self):
        self.send_header(
            "Access-Control-Allow-Origin", "*"
        )  # so only the page's own policy refuses
        super().end_headers()

    def log_message(self, format, *args):
        pass


@contextmanager
def hosted(root):
    """Gives the address of the site."""
    handler = functools.partial(_Plain, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{SUBFOLDER.replace(' ', '%20')}/"
        finally:
            server.shutdown()
