"""`chalkgrad play`: the playground, on this computer."""

import contextlib
import threading
from argparse import ArgumentParser, Namespace, _SubParsersAction
lazy import webbrowser

lazy from nn.play.server import Server

_USUAL_PORT = 8642  # the same each time, so that an open page finds a server that was restarted


def add_command(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `play`, and its flags."""
    command = commands.add_parser("play", help="open the playground in a browser")
    command.add_argument(
        "--port", type=int, help=f"default {_USUAL_PORT}, or any that is free if that is taken"
    )
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    command.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    with _listening(options.port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"The playground is at {server.url}  Ctrl-C stops it.", flush=True)
        if not options.no_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _listening(port: int | None) -> Server:
    try:
        return Server(_USUAL_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is None:
            return Server()
        raise ValueError(
            f"Cannot listen on port {port}: {error}. Leave --port out for one that is free."
        ) from None
