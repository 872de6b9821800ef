"""`chalkgrad play` answers its own page, and nothing else."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest

from nn.cli import main
from nn.play.server import LONGEST_REQUEST, Server
from tests.play.local import served

QUESTION = json.dumps({"ask": "practice kinds"})


@pytest.fixture(scope="module")
def host():
    with served() as address:
        yield urlsplit(address).netloc


def fetch(host, path, body=None, **headers):
    with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_serves_the_page_and_all_that_the_page_imports(host):
    wanted = ["/"]
    for path in wanted:  # the list grows as we walk it
        status, text = fetch(host, path)
        assert status == 200, path
        named = re.findall(r'(?:from |src=|href=)"([\w./-]+\.(?:js|css))"', text)
        wanted += {urljoin(path, name) for name in named} - set(wanted)
    assert "/autograd/show/web/marking.js" in wanted


def test_only_its_own_page_gets_an_answer(host):
    for name in (host, host.replace("127.0.0.1", "localhost")):
        status, text = fetch(host, "/ask", QUESTION, Host=name, Origin=f"http://{name}")
        assert status == 200 and "chain" in json.loads(text)["kinds"]
    other = host.replace("127.0.0.1", "other.example")
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"http://{other}"},
        {"Origin": f"http://{other}", "Host": other},
    ):
        assert fetch(host, "/ask", "", **headers)[0] == 403
    assert fetch(host, "/", Host=other)[0] == 403


@pytest.mark.parametrize(
    "path",
    ["/nn/play/server.py", "/nn/play/web/../server.py", "/../pyproject.toml", "/nn/", "/ask"],
)
def test_it_serves_no_other_file(host, path):
    assert fetch(host, path)[0] == 404


@pytest.mark.parametrize("length", [str(LONGEST_REQUEST + 1), "-1", "many"])
def test_a_request_past_the_limit_is_not_read(host, length):
    assert fetch(host, "/ask", "", Origin=f"http://{host}", **{"Content-Length": length})[0] == 413


def test_a_port_that_is_taken_gets_a_message(capsys):
    with Server() as server:
        address, port = server.server_address
        assert address == "127.0.0.1"
        assert main(["play", "--no-browser", "--port", str(port)]) == 1
    assert "Leave --port out" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_the_command_opens_a_browser_and_ends_quietly_at_ctrl_c():
    program = (
        "import signal, sys, webbrowser, nn.cli;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "webbrowser.open = lambda url: print('opened', url, flush=True);"
        "sys.exit(nn.cli.main(['play', '--port', '0']))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", program], cwd=root, **pipes) as process:
        try:
            said, opened = process.stdout.readline(), process.stdout.readline().split()[1]
            assert opened in said and fetch(urlsplit(opened).netloc, "/")[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")
