"""Files that the first release wrote. They are never written again: `write.py` says how they were."""
