"""Make an imported module behave as a changed source would, without writing any file."""

import ast
import builtins
import inspect
import sys

_DEFINITIONS = ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign


def patch(module, original, changed):
    """Run again each top-level statement that differs or uses a changed constant.

    Functions and classes are changed in place, since tests and other modules hold them already.
    """
    space, constants = vars(module), set()
    for before, after in zip(original.body, changed.body, strict=True):
        if isinstance(after, _DEFINITIONS) and (
            ast.dump(before) != ast.dump(after) or _uses(after, constants)
        ):
            fresh = {}
            exec(compile(ast.Module([after], []), module.__file__, "exec"), space, fresh)
            fresh.pop("__annotations__", None)
            for name, new in fresh.items():
                if isinstance(after, ast.FunctionDef | ast.ClassDef):
                    _graft(space[name], new)
                else:
                    _rebind(name, space[name], new)
                    constants.add(name)


def _uses(statement, names):
    return names and any(getattr(node, "id", None) in names for node in ast.walk(statement))


def _rebind(name, old, new):
    for module in list(sys.modules.values()):
        is_ours = getattr(module, "__name__", "").startswith(("refknn", "tests"))
        if is_ours and name in vars(module) and vars(module)[name] is old:
            setattr(module, name, new)


def _graft(old, new):
    if inspect.isclass(old):
        for name, member in vars(new).items():
            if not isinstance(member, int | float | tuple | None):
                _graft(vars(old).get(name), member)
            elif not name.startswith("__"):
                setattr(old, name, member)
    elif inspect.isfunction(old):
        old.__code__, old.__defaults__ = new.__code__, new.__defaults__
        old.__kwdefaults__ = new.__kwdefaults__
    for inner in "__wrapped__", "fget", "func":  # caches, static methods and properties
        if inspect.isfunction(getattr(old, inner, None)):
            _graft(getattr(old, inner), getattr(new, inner))


def trace(module, source, reached):
    """Make each statement in the module's functions add its line to a set when it runs."""
    note = f"_reached_{id(reached)}"
    setattr(builtins, note, reached.add)
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in {node for function in functions for node in ast.walk(function)}:
        for field in "body", "orelse", "finalbody":
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [s for old in block for s in (_call(note, old.lineno), old)]
    patch(module, ast.parse(source), tree)


def _call(function, line):
    return ast.increment_lineno(ast.parse(f"{function}({line})").body[0], line - 1)
