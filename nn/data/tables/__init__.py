"""A spreadsheet as the numbers that a network takes.

`sheet` finds the cells in a file, and `numbers` and `words` read them. `choosing` decides what each
column is. `columns` turns one into numbers, and `encoding` a whole row. `table` does it all.
"""
