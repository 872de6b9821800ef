"""The playground as `chalkgrad play` serves it."""

import threading
from contextlib import contextmanager

from nn.play.server import Server


@contextmanager
def served():
    """Gives its address."""
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
