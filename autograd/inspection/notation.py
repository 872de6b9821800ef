"""Numbers and names, written twice over: as plain text, and as LaTeX."""

import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

SUM, PRODUCT, NEGATION, POWER, ATOM = range(5)
"""How tightly a piece of mathematics holds together. A looser piece needs brackets."""

LONGEST_NAME = 28

_SYMBOLS = {
    "∂": (r"\partial ", "d"),
    "δ": (r"\delta ", "delta"),
    "σ": (r"\sigma ", "sigmoid"),
    "×": (r"\times ", "*"),
    "·": (r"\cdot ", "*"),
    "⊙": (r"\odot ", "*"),
    "−": ("-", "-"),
    "→": (r"\to ", "->"),
    "≤": (r"\le ", "<="),
    "≥": (r"\ge ", ">="),
    "≠": (r"\ne ", "!="),
    "…": (r"\ldots ", "..."),
    "ᵀ": (r"^\top ", ".T"),
    "²": ("^2", "^2"),
    "³": ("^3", "^3"),
    "′": ("'", "'"),
    "‖": (r"\|", "|"),
}
_TO_LATEX = str.maketrans({symbol: latex for symbol, (latex, _) in _SYMBOLS.items()})

# These mean the same to LaTeX and to the typesetters of notebooks. \textbackslash does not.
# Nor does a backslash and a space: to MathJax that is a macro, and it expands none in over 5 kB.
_ESCAPES = {
    **{c: "\\" + c for c in "#$%&_{}"},
    " ": "~",
    **{c: "{" + c + "}" for c in "<>|+=*,;:!"},
    **{c: rf"\text{{{c}}}" for c in "-'\"`"},
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "ŷ": r"\hat{y}",
    **{c: "{" + _SYMBOLS[c][0].strip() + "}" for c in "∂×·−→≤≥≠…"},
    **{c: f"{{}}_{digit}" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{c: f"{{}}^{digit}" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega Gamma Delta Theta Lambda Sigma Phi Psi Omega"
)
_SPELLED = dict(zip("αβγδεζηθικλμνξπρστφχψωΓΔΘΛΣΦΨΩ", _GREEK.split(), strict=True))
_ESCAPES |= {c: f"{{\\{word}}}" for c, word in _SPELLED.items()}
_TO_ASCII = str.maketrans(
    _SPELLED | {"ŷ": "y_hat"} | {symbol: plain for symbol, (_, plain) in _SYMBOLS.items()}
)


class Math(NamedTuple):
    """A piece of mathematics, as text and as LaTeX."""

    text: str
    latex: str
    tightness: int = ATOM

    def within(self, tightness: int) -> "Math":
        """This piece, in brackets if it is looser than its place demands."""
        return self if self.tightness >= tightness else fill("({})", self)


BLANK = Math("____", r"\underline{\qquad}")


def fill(template: str, *parts: Math, latex: str = "", tightness: int = ATOM) -> Math:
    """Put pieces into the {} of a template."""
    return Math(
        template.format(*(part.text for part in parts)),
        (latex or template.translate(_TO_LATEX)).format(*(part.latex for part in parts)),
        tightness,
    )


def joined(separator: str, parts: list[Math]) -> Math:
    """The pieces in a row, with a separator between them."""
    return fill(
        separator.join(["{}"] * len(parts)), *parts, tightness=SUM if len(parts) > 1 else ATOM
    )


def words(prose: str) -> Math:
    """Our own words. A user's go through `name`."""
    return Math(prose, rf"\text{{{prose}}}")


def name(typed: str) -> Math:
    """A name as it was typed, whatever it contains. A long one is shortened."""
    text = shortened(typed)
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", text):
        return Math(text, f"{letter[1]}_{{{letter[2]}}}" if letter[2] else text)
    escaped = "".join(_ESCAPES.get(c, c if c.isascii() else rf"\text{{{c}}}") for c in text)
    return Math(text, rf"\mathrm{{{escaped}}}")


def shortened(typed: str, longest: int = LONGEST_NAME) -> str:
    """Text on one line, without its middle if it is long."""
    if len(typed) > longest:
        typed = typed[: longest // 2] + "…" + typed[-(longest // 2) + 1 :]
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in typed)


def number(x: SupportsFloat, digits: int = 3) -> Math:
    """Significant digits, so that a number that is not zero never prints as 0."""
    x = float(x) + 0.0
    if not math.isfinite(x):
        text, latex = ("NaN", r"\mathrm{NaN}") if math.isnan(x) else ("inf", r"\infty ")
    else:
        whole = 10**digits - 0.5 <= abs(x) < 1e6
        text = latex = f"{abs(x):.0f}" if whole else f"{abs(x):.{digits}g}"
        if "e" in text:
            mantissa, exponent = text.split("e")
            text = f"{mantissa}e{int(exponent)}".replace("-", "−")
            latex = rf"({mantissa}{{\times}}10^{{{int(exponent)}}})"
    return Math("−" + text, "-" + latex, NEGATION) if x < 0 else Math(text, latex)


def numbers(x: ArrayLike, digits: int = 3) -> Math:
    """A number, a small array in full, or a larger one by its shape and size."""
    array = np.asarray(x)
    if array.ndim == 0:
        return number(array, digits)
    if not (array.ndim <= 2 and 0 < array.size <= 9):
        return fill(
            "({} {} {})",
            shape(array.shape),
            words("array of norm"),
            number(size_of(x), digits),
            latex="({}~{}~{})",
        )
    rows = [[number(x, digits) for x in row] for row in np.atleast_2d(array)]
    text = ", ".join(f"[{', '.join(cell.text for cell in row)}]" for row in rows)
    latex = r" \\ ".join(" & ".join(cell.latex for cell in row) for row in rows)
    # MathJax stops at a formula's thousandth \begin, but does not count those inside an argument.
    matrix = rf"\mathord{{\begin{{bmatrix}}{latex}\end{{bmatrix}}}}"
    return Math(text if array.ndim == 1 else f"[{text}]", matrix)


def shape(lengths: tuple[int, ...]) -> Math:
    """2×3"""
    return fill("×".join(map(str, lengths)) or "1")


def size_of(x: ArrayLike) -> float:
    """The Euclidean norm, which neither overflows nor underflows on the way."""
    sizes = np.abs(np.asarray(x, float))
    peak = float(sizes.max(initial=0))
    return peak * float(np.linalg.norm(sizes / peak)) if 0 < peak < math.inf else peak


def written_sum(terms: Sequence[ArrayLike], digits: int = 3, most: int = 4) -> Math:
    """1.6 + 0.321 − 2, or its first terms and a count of the rest."""
    shown = terms if len(terms) <= most else terms[: most - 1]
    total = numbers(shown[0], digits)
    for term in map(np.asarray, shown[1:]):
        minus = term.ndim == 0 and term < 0
        total = fill(
            "{} − {}" if minus else "{} + {}", total, numbers(-term if minus else term, digits)
        )
    if len(shown) < len(terms):
        total = fill("{} + {}", total, words(f"{len(terms) - len(shown):,} more"))
    return total._replace(tightness=SUM) if len(terms) > 1 else total


def printable(text: str) -> str:
    """The text, or the nearest to it in ASCII if the console cannot show δ."""
    return text if _on_the_console(text) == text else spelled_out(text)


def spelled_out(text: str) -> str:
    """The text with "delta" for δ, and so on."""
    return _on_the_console(unicodedata.normalize("NFKC", text.translate(_TO_ASCII)))


def _on_the_console(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
