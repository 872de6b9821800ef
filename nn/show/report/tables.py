"""What the page needs to speak of a table in its own terms: names, units and row numbers."""

import numpy as np

from nn.data.samples import Samples
from nn.data.tables.columns import Numbers
from nn.data.tables.table import Table
from nn.show.report.packing import Json


def require_its_samples(table: Table, data: Samples, validation: Samples | None) -> None:
    """The row numbers hold only for the table's own samples, in their order."""
    x = data[0]
    is_held_out = validation is None or np.array_equal(validation[0], table.test[0])
    if not (is_held_out and np.array_equal(x, table.training[0][: len(x)])):
        raise ValueError(
            "With table=, the samples have to be table.training, and the validation table.test. "
            "For others, give names=table.encoding.classes."
        )


def about(table: Table) -> Json:
    """An answer of z stands for mean + deviation × z, if the target is a number."""
    encoding, target = table.encoding, table.encoding.target
    found: Json = {"inputs": encoding.inputs, "target": target.name, "summary": table.summary}
    if isinstance(target, Numbers):
        found |= {"mean": target.mean, "deviation": target.deviation, "unit": target.unit}
    return found
