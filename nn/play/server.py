"""Serve the playground to a browser on this computer, and to nothing else.

Any page that is open in that browser can send requests to this port. So a request has to name
this server as its Host, which a rebound DNS name does not, and our own page as its Origin.
"""

import socketserver
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from nn.play.files import index_page, page_files
from nn.play.protocol import Playground

LONGEST_REQUEST = 2_000_000
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_POLICY = (
    "default-src 'self'; img-src data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


class Server(socketserver.ThreadingTCPServer):
    """It listens once it is made. Port 0 is any that is free."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there, it would share a port that is in use
    request_queue_size = 64

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        port = self.server_address[1]
        self.url = f"http://127.0.0.1:{port}/"
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.files = page_files()
        self._playground, self._one_at_a_time = Playground(), threading.Lock()

    def ask(self, request: str) -> str:
        with self._one_at_a_time:
            return self._playground.handle(request)

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that hangs up, as on a reload, is no error."""
        if not isinstance(error := sys.exception(), ConnectionError):
            print(f"chalkgrad: a request failed: {error!r}", file=sys.stderr)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply waits 40 ms

    def do_GET(self) -> None:
        address = self.path.partition("?")[0].removeprefix("/")
        if not self._is_ours(needs_origin=False):
            self.send_error(HTTPStatus.FORBIDDEN, "The playground answers only its own page")
        elif address == "":
            self._send(index_page("nn/play/web/local.js").encode(), "text/html")
        elif file := self.server.files.get(address):
            self._send(file.read_bytes(), _TYPES[file.suffix])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self._is_ours(needs_origin=True):
            self.send_error(HTTPStatus.FORBIDDEN, "The playground answers only its own page")
        elif self.path != "/ask":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not (length.isdecimal() and int(length) <= LONGEST_REQUEST):
            self.send_error(HTTPStatus.CONTENT_TOO_LARGE)
        else:
            request = self.rfile.read(int(length)).decode(errors="replace")
            self._send(self.server.ask(request).encode(), "application/json")

    def _is_ours(self, needs_origin: bool) -> bool:
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        if origin is None:
            return host in self.server.hosts and not needs_origin
        return host in self.server.hosts and origin == f"http://{host}"

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Training makes dozens of requests a second, which nobody wants to read."""
