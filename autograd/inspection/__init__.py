"""One record of a backward pass, and the ways to read it: names, formulas and layers."""
