"""Read a pass as steps through time. The time view and the diagnosis both start from here."""

from nn.through_time.chain import Chain
from nn.through_time.finding import find_chains

__all__ = ["Chain", "find_chains"]
