"""The playground: a page on which a learner changes something, and watches the deltas answer.

The page, in `web/`, holds the whole state, and asks Python for every number and picture.

    protocol.py   what the page may ask, as JSON; `request.py` reads it
    formula.py    the Formula tab; `formula_program.py` is its Copy as Python
    network/      the Network tab
    practice.py   the Practice tab
    examples.py   the Examples menu
    files.py      the files that make up the page
    server.py     `chalkgrad play`: the page and the protocol over HTTP, on this computer
"""
