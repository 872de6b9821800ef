"""`chalkgrad play`: the playground, on this computer or as a static site."""

import contextlib
import threading
from argparse import ArgumentParser, Namespace, _SubParsersAction
lazy import webbrowser

from autograd.inspection.notation import printable
lazy from nn.play.server import Server
lazy from nn.play.site.export import export

_USUAL_PORT = 8642  # the same each time, so that an open page finds a server that was restarted


def add_command(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `play`, and its flags."""
    command = commands.add_parser("play", help="open the playground in a browser")
    command.add_argument(
        "--port", type=int, help=f"default {_USUAL_PORT}, or any that is free if that is taken"
    )
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    command.add_argument("--export", metavar="DIR", help="write it as a static site; needs npm")
    command.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    if options.export is None:
        _serve(options)
    else:
        _export(options.export)


def _export(folder: str) -> None:
    print("Fetching Pyodide, Viz.js and numpy, and packing chalkgrad...", flush=True)
    size = export(folder)
    print(printable(f"Wrote the site to {folder} ({size / 1e6:.1f} MB)."))
    print("Put that folder on any web server. To try it, run `python -m http.server` in it.")


def _serve(options: Namespace) -> None:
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
