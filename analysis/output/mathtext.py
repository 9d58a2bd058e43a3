"""A formula as mathematics, in the part of TeX that matplotlib knows too."""

import ast
import re
from collections.abc import Mapping

from ...simulate.formulas.arrays.parts import ArrayNames, indices_of, is_new_axis
from ...simulate.formulas.formula import Formula

GREEK = "alpha beta gamma delta epsilon eta theta kappa mu nu phi omega xi zeta pi rho sigma tau".split()  # noqa: SIM905
RELATION, SUM, PRODUCT, POWER, ATOM = range(5)  # how tightly a text binds
SIGNS = {ast.Lt: "<", ast.LtE: r"\leq", ast.Gt: ">", ast.GtE: r"\geq", ast.Eq: "=", ast.NotEq: r"\neq"}
AROUND = {"sqrt": r"\sqrt{%s}", "ceil": r"\lceil %s \rceil", "floor": r"\lfloor %s \rfloor", "abs": "|%s|"}
NAMES = {"log2": r"\log_2", "log10": r"\log_{10}", "normal_cdf": r"\Phi", "euler_phi": r"\varphi"}
NAMES |= {"gamma": r"\Gamma", "normal_quantile": r"\Phi^{-1}"}
OF_ARRAYS = {
    **{"norm": r"\Vert %s\Vert{}", "frobenius": r"\Vert %s\Vert_F", "eye": "I_{%s}", "ones": r"\mathbf{1}_{%s}"},
    **{"trace": r"\mathrm{tr}(%s)", "real": r"\mathrm{Re}(%s)", "imag": r"\mathrm{Im}(%s)"},
    **{"eigenvalues": r"\lambda(%s)", "singular_values": r"\sigma(%s)"},
}
ON_FRESH_SETS = {"truth": "f", "prediction": r"\hat{f}"}
NUMBER = re.compile(r"([\d.]+)(?:e\+?(-?)0*(\d+))?")  # its digits, and the sign and digits of its exponent


class _NoMathematicsError(Exception):
    pass


def mathtext(
    formula: Formula, symbols: Mapping[str, str] | None = None, arrays: ArrayNames | None = None
) -> str | None:
    r"""Typeset a formula, without the dollar signs. Return None if it has no usual form, as a sum or a condition.

    `symbols` has the mathematics that stands for some names. A formula in `arrays` may have their operations too.

    >>> from learnopt.simulate.formulas.formula import parse
    >>> print(mathtext(parse("k*N/n - 2*log(n)**2")))
    k\,N/n - 2\,(\log n)^{2}
    """
    try:
        writer = _ArrayWriter(formula, arrays) if arrays else _Writer(formula, symbols or {})
        return writer.text(formula.node, RELATION)
    except _NoMathematicsError:
        return None


def symbol(name: str) -> str:
    if name in GREEK:
        return f"{{\\{name}}}"
    return name if len(name) == 1 else r"\mathrm{%s}" % name.replace("_", r"\ ")  # noqa: UP031


def is_symbol(name: str) -> bool:
    return name in GREEK or (len(name) == 1 and name.isascii() and name.isalpha())


def _ends_in_a_divisor(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(op=ast.Div()):
            return True
        case ast.BinOp(op=ast.Mult(), right=last) | ast.UnaryOp(operand=last):
            return _ends_in_a_divisor(last)
    return False


class _Writer:
    def __init__(self, formula: Formula, symbols: Mapping[str, str]) -> None:
        self.formula, self.symbols = formula, symbols

    def text(self, node: ast.expr, least: int) -> str:
        """Typeset a part, in brackets if it binds less tightly than `least`."""
        text, binding = self._bare(node)
        return text if least <= (min(SUM, binding) if text.startswith("-") else binding) else f"({text})"

    def _bare(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Name(id=name) if name in self.symbols:
                text = self.symbols[name]
                outside = re.sub(r"\|.*\||\\Vert.*\\Vert", "", text)
                return (
                    text,
                    RELATION if " = " in outside else SUM if " - " in outside else POWER if " " in text else ATOM,
                )
            case ast.Name(id=name) if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                return symbol(name), ATOM
            case ast.Constant() if number := NUMBER.fullmatch(self.formula.part(node).text):
                if number[3] is None:
                    return number[1], ATOM
                return rf"{number[1]} \cdot 10^{{{number[2]}{number[3]}}}".removeprefix(r"1 \cdot "), PRODUCT
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return f"-{self.text(operand, PRODUCT)}", PRODUCT
            case ast.BinOp(left=left, op=operator, right=right):
                return self._operation(left, operator, right)
            case ast.Compare(left=left, ops=signs, comparators=rest):
                steps = (f" {SIGNS[type(sign)]} {self.text(x, SUM)}" for sign, x in zip(signs, rest, strict=True))
                return self.text(left, SUM) + "".join(steps), RELATION
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments, keywords=[]) if name.isascii():
                return self._call(name, arguments)
        raise _NoMathematicsError

    def _operation(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> tuple[str, int]:
        match operator:
            case ast.Add() | ast.Sub():
                sign = "+" if isinstance(operator, ast.Add) else "-"
                return f"{self.text(left, SUM)} {sign} {self.text(right, PRODUCT)}", SUM
            case ast.Mult():
                first, second = self._factor(left), self.text(right, PRODUCT)
                return rf"{first} \cdot {second}" if second[0] in "0123456789." else rf"{first}\,{second}", PRODUCT
            case ast.Div():
                return f"{self._factor(left)}/{self.text(right, POWER)}", PRODUCT
            case ast.FloorDiv():
                return rf"\lfloor {self._factor(left)}/{self.text(right, POWER)} \rfloor", ATOM
            case ast.Pow():
                return f"{self.text(left, ATOM)}^{{{self.text(right, RELATION)}}}", POWER
        raise _NoMathematicsError

    def _factor(self, node: ast.expr) -> str:
        """Typeset a factor that another follows. It must not end in a divisor, or in a logarithm's bare argument."""
        text, binding = self._bare(node)
        if binding < PRODUCT or _ends_in_a_divisor(node):
            return f"({text})"
        return re.sub(r"\\log (\w)$", r"\\log(\1)", text)

    def _call(self, name: str, arguments: list[ast.expr]) -> tuple[str, int]:
        inside = ", ".join(self.text(argument, RELATION) for argument in arguments)
        if name in AROUND:
            return AROUND[name] % inside, ATOM
        if name == "log" and len(inside) == 1:
            return rf"\log {inside}", POWER
        known = f"\\{name}" if name in ("exp", "log", "max", "min") else NAMES.get(name)
        return f"{known or symbol(name)}({inside})", POWER if name.startswith("log") else ATOM


class _ArrayWriter(_Writer):
    """Side by side is the matrix product, so a product or power of entries gets a ring."""

    def __init__(self, formula: Formula, arrays: ArrayNames) -> None:
        super().__init__(formula, {})
        self.dimensions = arrays.dimensions

    def _bare(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Name(id=name) if name in ON_FRESH_SETS and self.dimensions(node):
                return ON_FRESH_SETS[name], ATOM
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return rf"\mathrm{{not}}\ {self.text(operand, RELATION)}", RELATION
            case ast.Attribute(value=array):
                return rf"{self.text(array, ATOM)}^{{\top}}", POWER
            case ast.Subscript(value=array):
                return f"{self.text(array, ATOM)}[{', '.join(map(self._index, indices_of(node)))}]", ATOM
            case ast.Call(func=ast.Name(id=name), args=[array], keywords=[ast.keyword(arg="axis", value=axis)]):
                return rf"\mathrm{{{name}}}({self.text(array, SUM)}, \mathrm{{axis}}={self.text(axis, SUM)})", ATOM
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                return f"{self._factor(left)} {self.text(right, PRODUCT)}", PRODUCT
            case ast.BinOp(left=left, op=ast.Mult(), right=right) if self.dimensions(left) and self.dimensions(right):
                return rf"{self.text(left, POWER)} \circ {self.text(right, POWER)}", SUM
            case ast.BinOp(left=left, op=ast.Pow(), right=right) if self.dimensions(left) == 2:
                return rf"{self.text(left, ATOM)}^{{\circ {self.text(right, POWER)}}}", POWER
        return super()._bare(node)

    def _index(self, node: ast.expr) -> str:
        if not isinstance(node, ast.Slice):
            return r"\mathrm{None}" if is_new_axis(node) else self.text(node, SUM)
        ends = node.lower, node.upper, *([node.step] if node.step else [])
        return ":".join(self.text(end, SUM) if end else "" for end in ends)

    def _call(self, name: str, arguments: list[ast.expr]) -> tuple[str, int]:
        match name, arguments:
            case "ones", [ast.Tuple(elts=sizes)]:
                return OF_ARRAYS[name] % r" \times ".join(self.text(size, PRODUCT) for size in sizes), ATOM
            case "inv", [matrix]:
                return f"{self.text(matrix, ATOM)}^{{-1}}", POWER
            case "max" | "min", [ast.Call(func=ast.Name(id="eigenvalues" | "singular_values")) as spectrum]:
                return self.text(spectrum, ATOM).replace("(", rf"_{{\{name}}}(", 1), ATOM
            case _, [argument] if name in OF_ARRAYS:
                return OF_ARRAYS[name] % self.text(argument, RELATION), ATOM
        return super()._call(name, arguments)
