"""The Network tab. The page holds no weights: it holds how they came about, which is far shorter.

recipe.py    the settings, and what was changed at which step
samples.py   the data that the settings name
run.py       a model that is trained by a recipe, step by step
views.py     what the page shows of a run
program.py   Copy as Python
tab.py       the answers to the page's requests
"""
