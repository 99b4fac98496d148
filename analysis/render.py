"""Tables as Markdown and LaTeX, and the page as HTML. A user's text stays text in each."""

import base64
import re
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "¶": r"\P{}",
    "§": r"\S{}",
    "°": r"$^\circ$",
    "–": "--",
    "\n": " ",
} | {character: "\\" + character for character in "&%$#_{}"}
# pdflatex has no Greek in text, and few signs. Its mathematics has those that differ from Latin.
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
_SIGNS = {"≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "→": "to", "∞": "infty", "ℓ": "ell"}
for _first, _names in (("α", _GREEK), ("Α", _CAPITALS)):
    _SIGNS |= {chr(ord(_first) + n): name for n, name in enumerate(_names.split())}
_LATEX |= {sign: f"$\\{name}$" if len(name) > 1 else name for sign, name in _SIGNS.items()}
_LATEX["−"] = "$-$"


def _data_url(content: str | bytes, kind: str) -> str:
    data = content.encode() if isinstance(content, str) else content
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _latex(text: object) -> str:
    return "".join(_LATEX.get(character, character) for character in str(text))


def _markdown(text: object) -> str:
    # An underscore inside a word, as in QQP_10000, is not emphasis.
    special = r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", " ".join(str(text).split()))


_environment = partial(
    Environment,
    loader=PackageLoader("lnrc.analysis", "."),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENTS = {
    "html": _environment(autoescape=True),
    "md": _environment(finalize=_markdown),
    "tex": _environment(
        finalize=_latex,
        variable_start_string="<<",
        variable_end_string=">>",
        block_start_string="<%",
        block_end_string="%>",
    ),
}
_ENVIRONMENTS["html"].filters["data_url"] = _data_url


def render(name: str, **values: object) -> str:
    """Fill in a template, such as `table.md`, with the escaping that its suffix calls for."""
    return _ENVIRONMENTS[name.rpartition(".")[2]].get_template(f"{name}.jinja").render(values)
