"""Ask a Playground as its page does, and run the programs that it gives."""

import base64
import contextlib
import json

from nn.play.protocol import Playground

SETTINGS = {"data": "XOR", "file": "", "fileName": "", "target": "", "hidden": [3]}
SETTINGS |= {"activation": "tanh", "start": "Xavier", "loss": "cross-entropy"}
SETTINGS |= {"optimizer": "SGD", "rate": 0.3, "batch": 10, "seed": 0}
BIRDS = "wing,habitat,mass,kind\n" + "".join(
    f"{10 + 3 * (i % 3) + i / 17:.2f},{['wood', 'shore'][i % 2]},{20 + i * i % 13}.5,"
    f"{['<b>wren</b>', 'tit', 'gull'][i % 3]}\n"
    for i in range(45)
)


def ask(what, playground=None, **fields):
    return json.loads((playground or Playground()).handle(json.dumps({"ask": what, **fields})))


def inputs(fixed="", **values):
    return [{"name": name, "value": x, "fixed": name in fixed} for name, x in values.items()]


def network(playground=None, step=0, changes=(), what="network", depth=False, more=0, **settings):
    playground = playground or Playground()
    fields = {"settings": SETTINGS | settings, "step": step, "changes": changes, "sample": 1}
    fields |= {"more": more, "inDepth": depth, "quick": True, "fixed": True}
    while "caughtUp" in (reply := ask(what, playground, **fields)):
        pass
    return reply


def own_file(content, target, name="birds.csv"):
    file = base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()
    return {"data": "your CSV file", "file": file, "fileName": name, "target": target}


def run(program, folder):
    """Its variables."""
    variables = {}
    with contextlib.chdir(folder):
        exec(program, variables)
    return variables
