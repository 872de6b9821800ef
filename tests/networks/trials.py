"""A sweep that workers can import. Run as a program, it prints the results from MPI's pool."""

import nn

GRID = {"lr": [0.01, 0.1, 1e20], "width": [2, 5]}


def trial(lr, width):
    model = nn.Sequential(nn.Linear(1, width), nn.Dropout(0.1), nn.Linear(width, 1))
    optimizer = nn.optim.SGD(model.parameters(), lr)
    return nn.fit(model, nn.MSELoss(), optimizer, *nn.data.noisy_curve(), 5, progress=False)


def cut_short(number, error, log):
    """Trial 2 meets the error in the middle of its fit. Each returns only a number."""

    def callback(model, history):
        if number == 2:
            raise error

    (log / str(number)).touch()
    model = nn.Linear(2, 1)
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    nn.fit(model, nn.MSELoss(), optimizer, *nn.data.xor(), 2, callbacks=[callback])
    return 10 * number


def outcomes(executor=None, seed=3):
    return [
        (
            settings,
            (str(result), result.history.loss) if isinstance(result, nn.Diverged) else result.loss,
        )
        for settings, result in nn.sweep(trial, GRID, executor, seed)
    ]


if __name__ == "__main__":
    from mpi4py.futures import MPIPoolExecutor

    with MPIPoolExecutor(2) as pool:
        print(outcomes(pool))
