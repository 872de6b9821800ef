"""Numbers and names, written twice over: as plain text, and as LaTeX."""

import functools
import math
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

PHRASE, SUM, PRODUCT, NEGATION, POWER, ATOM = range(6)
"""How tightly a piece of mathematics holds together. A looser piece needs brackets.

A PHRASE is a name such as `a+b` or `hidden sum`, which has to hold together anywhere.
"""

LONGEST_NAME = 28

# a+b, x² and 2x look like formulas, and w.0·3 would seem to hold 0·3. The path 0.weight is safe.
_LIKE_A_FORMULA = re.compile(r"[-−+*/·×÷^@%⊙,<>≤≥≠\s⁰¹²³⁴⁵⁶⁷⁸⁹ᵀ]|^\d(?![\d.]*\.[^\W\d])|\.\d+$")
# δ and π have a meaning of their own in a formula.
_LIKE_A_NUMBER = re.compile(r"[-−+]?((\d+(\.\d*)?|\.\d+)([eE][-−+]?\d+)?|inf|NaN)|[δπ]?")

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
    "≈": (r"\approx ", "~"),
    "≠": (r"\ne ", "!="),
    "…": (r"\ldots ", "..."),
    "ᵀ": (r"^\top ", ".T"),
    "²": ("^2", "^2"),
    "³": ("^3", "^3"),
    "′": ("'", "'"),
    "‘": ("`", "'"),
    "’": ("'", "'"),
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

    def within(self, tightness: int) -> Math:
        """This piece, in brackets if it is looser than its place demands."""
        return self if self.tightness >= tightness else fill("({})", self)


BLANK = Math("____", r"\underline{\qquad}")
_NOT_FINITE = {"nan": Math("NaN", r"\mathrm{NaN}"), "inf": Math("inf", r"\infty ")}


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


@functools.lru_cache(maxsize=1024)
def name(typed: str) -> Math:
    """A name as it was typed, shortened if it is long, and in quotes if it would be misread."""
    text = shortened(typed)
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", text):
        return Math(text, f"{letter[1]}_{{{letter[2]}}}" if letter[2] else text)
    escaped = "".join(_ESCAPES.get(c, c if c.isascii() else rf"\text{{{c}}}") for c in text)
    latex = rf"\mathrm{{{escaped}}}"
    if _LIKE_A_NUMBER.fullmatch(text.strip()) or "=" in text or not _brackets_match(text):
        return Math(f"‘{text}’", rf"\text{{‘}}{latex}\text{{’}}")
    return Math(text, latex, PHRASE if _LIKE_A_FORMULA.search(text) else ATOM)


def _brackets_match(text: str) -> bool:
    brackets = re.sub(r"[^][()]", "", text)
    while "()" in brackets or "[]" in brackets:
        brackets = brackets.replace("()", "").replace("[]", "")
    return not brackets


def shortened(typed: str, longest: int = LONGEST_NAME) -> str:
    """Text on one line, without its middle if it is long."""
    if len(typed) > longest:
        typed = typed[: longest // 2] + "…" + typed[-(longest // 2) + 1 :]
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in typed)


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few, and a count of the rest."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def counted(count: int, noun: str) -> str:
    """1 step, or 1,200 steps"""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def number(x: SupportsFloat, digits: int = 3) -> Math:
    """Significant digits, so that a number that is not zero never prints as 0."""
    return _typeset(decimal(x, digits))


def decimal(x: SupportsFloat, digits: int) -> str:
    """The digits of `number`, as Python writes them. Under a million, a whole part is in full."""
    x = float(x) + 0.0  # or −0 would keep its sign
    return f"{x:.0f}" if 10**digits - 0.5 <= abs(x) < 1e6 else f"{x:.{digits}g}"


def last_place(x: float, digits: int) -> float:
    """What 1 in the last digit of `number` is worth, zeros at the end included. It is 0 for 0."""
    if x == 0 or not math.isfinite(x):
        return 0.0
    unit = 10.0 ** (int(f"{x:.15e}".partition("e")[2]) - digits + 1)
    return min(unit, 1.0) if abs(x) < 1e6 else unit


def to_place(x: float, place: int) -> Math:
    """A number down to the digit that is worth 10**place, with any zeros at the end."""
    if x == 0 or 1e-4 <= abs(x) < 1e6:
        return _typeset(f"{x + 0.0:.{max(-place, 0)}f}")
    return _typeset(f"{x:.{max(math.floor(math.log10(abs(x))) - place, 0)}e}")


@functools.lru_cache(maxsize=4096)  # a picture prints each number many times
def _typeset(python: str) -> Math:
    size = python.removeprefix("-")
    mantissa, _, exponent = size.partition("e")
    piece = _NOT_FINITE.get(size, Math(size, size))
    if exponent:
        text = f"{mantissa}e{int(exponent)}".replace("-", "−")
        piece = Math(text, rf"({mantissa}{{\times}}10^{{{int(exponent)}}})", POWER)
    return piece if size == python else fill("−{}", piece, tightness=NEGATION)


def fits_a_line(x: ArrayLike) -> bool:
    """Whether a line of text has room for every number of an array."""
    return np.ndim(x) <= 2 and 0 < np.size(x) <= 9


def numbers(x: ArrayLike, digits: int = 3, write: Callable[[float], Math] | None = None) -> Math:
    """A number, a small array in full, or a larger one by its shape and size.

    `write` is for elements that do not all have the same digits.
    """
    array, write = np.asarray(x), write or functools.partial(number, digits=digits)
    if array.ndim == 0:
        return write(float(array))
    if not fits_a_line(array):
        return fill(
            "({} {} {})",
            shape(array.shape),
            words("array of norm"),
            number(size_of(x), digits),
            latex="({}~{}~{})",
        )
    rows = [[write(x) for x in row] for row in np.atleast_2d(array)]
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


def added(terms: list[Math]) -> Math:
    """1.6 + 0.321 − 2"""
    total = terms[0]
    for term in terms[1:]:
        if term.tightness == NEGATION:
            total = fill("{} − {}", total, Math(term.text[1:], term.latex[1:]), tightness=SUM)
        else:
            total = fill("{} + {}", total, term, tightness=SUM)
    return total


def multiplied(factors: list[Math]) -> Math:
    """0.8 × −0.298"""
    return joined(" × ", factors)


def printable(text: str) -> str:
    """The text, or the nearest to it in ASCII if the console cannot show δ."""
    return text if _on_the_console(text) == text else spelled_out(text)


def spelled_out(text: str) -> str:
    """The text with "delta" for δ, and so on."""
    return _on_the_console(unicodedata.normalize("NFKC", text.translate(_TO_ASCII)))


def _on_the_console(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
