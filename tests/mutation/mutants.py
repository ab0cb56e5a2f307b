"""Small changes to a source file, each of which some test should notice."""

import ast
import re
from collections import Counter
from itertools import accumulate, pairwise
from typing import NamedTuple

_PAIRS = ["< <=", "> >=", "== !=", "+ -", "* /", "<< >>", "& |", "+= -=", "*= /=", "&= |="]
_PAIRS += ["and or", "min max", "any all", "True False", "bisect_left bisect_right"]
SWAPS = {a: b for pair in map(str.split, _PAIRS) for a, b in (pair, pair[::-1])}
SWAPS |= {"//": "*", "%": "//", "**": "*", "^": "|", "^=": "|=", "//=": "*="}
SWAPS |= {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}

_ASSIGNMENTS = ast.Assign, ast.AnnAssign, ast.AugAssign
_DROPPABLE = *_ASSIGNMENTS, ast.Expr, ast.Return, ast.Raise, ast.Delete, ast.Break, ast.Continue
_SKIPPED_FIELDS = {"annotation", "returns", "decorator_list", "bases", "exc", "msg"}
_OPERATOR = re.compile(rb"#.*|(is not|not in|[^\s()#]+)")


class Mutant(NamedTuple):
    """The bytes from start to stop, replaced by `new`."""

    function: str
    change: str  # the source line, with «old → new» in its place
    line: int | None  # of the statement that runs it; None if importing does
    start: int
    stop: int
    new: str

    @property
    def name(self):
        return f"{self.function}: {self.change}"

    def applied_to(self, source):
        return source[: self.start] + self.new.encode() + source[self.stop :]


def mutants_of(source):
    """Every mutant of these bytes. Names are unique, and do not depend on line numbers."""
    line_starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def span(node):
        start, stop = line_starts[node.lineno], line_starts[node.end_lineno]
        return start + node.col_offset, stop + node.end_col_offset

    found, seen = [], Counter()
    for node, function, line in _nodes(ast.parse(source), "", None):
        for start, stop, new in _edits(node, source, span, line is not None):
            change = _described(source, start, stop, new)
            seen[function, change] += 1
            if seen[function, change] > 1:
                change += f" ({seen[function, change]})"
            found.append(Mutant(function or "module", change, line, start, stop, new))
    return found


def _nodes(node, function, line):
    """(node, its function's name, its statement's line) for all that is worth mutating."""
    if _is_skipped(node, line):
        return
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        function = f"{function}.{node.name}".lstrip(".")
    if isinstance(node, ast.FunctionDef):
        line = node.body[0].lineno  # a default value matters to every call
    elif isinstance(node, ast.stmt) and line:
        line = node.lineno
    yield node, function, line
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _SKIPPED_FIELDS:
                yield from _nodes(child, function, line)


def _is_skipped(node, line):
    """Whether this is a docstring, a message, a repr, a bare annotation or a type alias."""
    match node:
        case ast.Expr(ast.Constant()) | ast.JoinedStr() | ast.FunctionDef("__repr__"):
            return True
        case ast.AnnAssign(value=None):
            return True
        case ast.Assign([ast.Name(name)]) if line is None:
            return bool(re.match("_?[A-Z][a-z]", name))
    return False


def _edits(node, source, span, in_function):
    """(start, stop, new text) for each change to this node itself."""
    operands = []
    match node:
        case ast.Compare(left, _, rest) | ast.BoolOp(_, [left, *rest]):
            operands = [left, *rest]
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            operands = [left, right]
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert() as operator):
            start = span(node)[0]
            yield start, start + (3 if isinstance(operator, ast.Not) else 1), ""
        case ast.Name(word, ast.Load()) | ast.Constant(bool(word)) if str(word) in SWAPS:
            yield *span(node), SWAPS[str(word)]
        case ast.Constant(int(number) | float(number)):
            for other in number - 1, number + 1:
                if other != number:
                    yield *span(node), repr(round(other, 12))
    for left, right in pairwise(operands):
        between = _OPERATOR.finditer(source, span(left)[1], span(right)[0])
        operator = next(match for match in between if match[1])
        if new := SWAPS.get(operator[1].decode()):
            yield *operator.span(), new
    if in_function and isinstance(node, _DROPPABLE):
        start = span(node)[0]
        yield start, start, "if False: "  # unlike deleting it, this keeps each name's scope


def _described(source, start, stop, new):
    before = source[source.rfind(b"\n", 0, start) + 1 : start].decode().lstrip()
    after = source[stop : source.index(b"\n", stop)].decode().partition("  # ")[0]
    edit = f"{source[start:stop].decode()} → {new}".strip() if stop > start else "drop"
    return f"{before}«{edit}»{after}"
