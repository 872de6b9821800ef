"""The neuron view: a card for each neuron, and in it a row for each weight.

`sample.py` reads one sample's numbers from a pass, and `working.py` makes lines of arithmetic of
them. `story.py` tells those step by step, `rows.py` writes them on the cards, `layout.py` and
`wires.py` find their places, and `view.py` puts it all together. `questions.py` asks for the
same numbers, and `slips.py` knows how people get them wrong.
"""
