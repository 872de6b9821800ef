"""Is a learner's own micrograd-style class right, and if not, where is the mistake?

An `expression` is a few lines of Python, made of `operations`. `running` runs it on their class,
inside a `guard`, and `abilities` finds out what the class has so far. `experiments` are the small
expressions that tell one mistake from another, and `slips` names what is wrong with one formula.
For pictures, `reading` takes in a graph that their class has built, `meanings` says what each node
may stand for, and `judging` finds the first wrong number.
"""
