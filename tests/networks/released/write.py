"""How the files here were written. It has to run on the first release, commit 89da91f.

Copy this folder into a checkout of that commit, and run `python -m tests.networks.released.write`.
"""

import json
import pickle
import zipfile
from pathlib import Path

import nn
from tests.networks.released.runs import new_runs, resumed

HERE = Path(__file__).parent
MOMENTS = ["after-update", "cleared", "read", "before-update"]


def stopped_at(name, moment):
    run = new_runs()[name]
    run.train(3)
    if moment in ("cleared", "before-update"):
        run.optimizer.zero_grad()
    if moment == "before-update":
        run.backward()
    if moment == "read":  # a Tensor noted that it had handed out its arrays
        for parameter in run.model.parameters():
            _ = parameter.data, parameter.grad
    return run


def main():
    files, expected = {}, {}
    for name in new_runs():
        for moment in MOMENTS:
            for protocol in (2, 5):
                content = pickle.dumps(tuple(stopped_at(name, moment)), protocol)
                files[f"{name}.{moment}.{protocol}.pickle"] = content
            expected[f"{name}.{moment}"] = resumed(stopped_at(name, moment), moment)

    for name in ("convolution", "mixed", "values-adam"):
        run = stopped_at(name, "cleared")
        nn.save(run.model, HERE / f"{name}.safetensors", run.optimizer, run.scheduler)
        expected[f"{name}.safetensors"] = {"losses": run.train(3), "after": run.numbers()}

    perceptron = nn.Perceptron(2)
    perceptron.learn([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], epochs=2)
    files["perceptron.pickle"] = pickle.dumps(perceptron)
    errors = perceptron.learn([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    expected["perceptron"] = {"errors": errors, "weight": perceptron.weight.tolist()}

    model, loss_fn, optimizer, _, x, y = new_runs()["squashed"]
    history = nn.fit(model, loss_fn, optimizer, x, y, 3, validation=(x, y), progress=False)
    files["history.pickle"] = pickle.dumps(history)
    expected["history"] = {"curves": history.curves(), "repr": repr(history)}

    files["expected.json"] = json.dumps(expected)
    with zipfile.ZipFile(
        HERE / "pickles.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9
    ) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


if __name__ == "__main__":
    main()
