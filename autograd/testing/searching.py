"""Have hypothesis draw the same examples in every run, and leave no file behind."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from hypothesis import HealthCheck, Phase, configuration, settings


def repeatable(examples: int) -> settings:
    """The settings of a search that ends with one failure, shrunk."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def temporary_storage() -> Iterator[None]:
    """Even with no database, hypothesis keeps caches in a folder where it is run."""
    storage = configuration.storage_directory(intent_to_write=False)
    home = str(getattr(storage, "path", storage))  # older versions return the path itself
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(home)
