"""A table of points and their labels, read as people save it or refused with the cause."""

import os
from typing import Any, Literal, NamedTuple, Unpack

from refknn.files.binary import is_binary
from refknn.files.cells import MISSING_LABELS, Number, counts_from, is_missing, number_parser, shown
from refknn.files.features import (
    decimal_mark,
    identifier_sign,
    is_text_column,
    name_sign,
    numbers,
    refuse_identifier,
)
from refknn.files.formats import binary_table_refusal
from refknn.files.grid import Column, Grid, Reading, check_choice, name_key
from refknn.files.labels import labels as read_labels
from refknn.files.records import AnyPath
from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option


class Table(NamedTuple):
    """Points and labels, and the places in the file that they came from."""

    points: list[list[Number]]
    labels: list[Any]  # empty if there is no label column
    feature_names: list[str]
    label_name: str | None
    dropped_lines: list[int]  # for a missing cell
    dropped_columns: list[str]  # for missing cells or text, or since `like` lacks them
    lines: list[int]  # of each point
    header: list[str] | None
    feature_columns: list[int]
    label_column: int | None
    width: int

    def __repr__(self) -> str:
        label = "no label" if self.label_name is None else f"label {shown(self.label_name)}"
        count = len(self.feature_names)
        names = ", ".join(map(shown, self.feature_names[:8])) + ", ..." * (count > 8)
        return f"<Table: {len(self.points)} × {count} ({names}), {label}>"


class _Unset:
    def __repr__(self) -> str:
        return "<last column>"


_UNSET = _Unset()


def read_table(
    path: AnyPath,
    *,
    label: Column | _Unset | None = _UNSET,
    missing: Literal["refuse", "drop_rows", "drop_columns"] = "refuse",
    drop_text: bool = False,
    labels: Literal["number", "text"] | None = None,
    like: Table | None = None,
    **options: Unpack[Reading],
) -> Table:
    """The points and labels in a text file. The label is the last column unless named, or None.

    Columns go by name or by position from 0. Those in `ignore` are left out, and those in `keep`
    are used although they look like IDs. With `like`, the features are those of that table, and
    there is no label unless one is named. The options `header`, `delimiter`, `decimal`,
    `encoding` and `skip_lines` settle what the file leaves in doubt.
    """
    check_choice("missing", missing, ("refuse", "drop_rows", "drop_columns"))
    check_choice("labels", labels, (None, "number", "text"))
    if like is not None and not isinstance(like, Table):
        raise InvalidType(f"like is a {type(like).__name__}; it must be a Table from read_table")
    if like and (drop_text or missing == "drop_columns"):
        raise InvalidValue("no column can be dropped from a table that must be like another")
    if is_binary(path):
        raise binary_table_refusal(os.fspath(path))
    grid = Grid(path, "table", options)
    if isinstance(label, _Unset):
        label = None if like else -1
    target = None if label is None else grid.positions([label], "label")[0]
    if target in grid.ignored:
        raise InvalidValue(f"column {target} is both the label and ignored; name another label")
    offered = sorted(set(range(len(grid.columns))) - {target, *grid.ignored})
    if like:
        features, dropped = _features_like(like, grid, offered, options.get("header"))
    else:
        dropped = [j for j in offered if _is_dropped(grid.columns[j], missing, drop_text)]
        features = _features(grid, sorted(set(offered) - set(dropped)))
    gaps = _unlabelled_rows(grid, target, missing)
    if missing == "drop_rows":
        gaps |= {i for j in features for i, cell in enumerate(grid.columns[j]) if is_missing(cell)}
    return _table(grid, features, target, labels, gaps, dropped)


def read_points(path: AnyPath, *, like: Table | None = None, **options: Unpack[Reading]) -> Table:
    """A table with no label, whose rows are known by their numbers, so that none may be dropped."""
    grid = Grid(path, "points", options)
    offered = sorted(set(range(len(grid.columns))) - set(grid.ignored))
    if like:
        features, dropped = _features_like(like, grid, offered, options.get("header"))
    else:
        features, dropped = _features(grid, offered), []
    return _table(grid, features, None, None, set(), dropped)


def _features(grid: Grid, offered: list[int]) -> list[int]:
    """The columns, provided that there are some and that none is an ID."""
    if not offered:
        fault = f"{grid.path} has {len(grid.columns)} column(s), and none is left as a feature"
        advice = Message("; if it has no labels, use ", Option("label", None))
        raise InvalidValue(fault, advice if grid.text.purpose == "table" else "")
    for j in offered if len(grid.columns) > 1 else []:  # a lone 0, 1, 2, ... is points on a line
        refuse_identifier(grid, j, identifier_sign(grid, j))
    return offered


def _table(
    grid: Grid,
    features: list[int],
    target: int | None,
    kind: str | None,
    gaps: set[int],
    dropped: list[int],
) -> Table:
    rows = [i for i in range(len(grid.lines)) if i not in gaps]
    if not rows:
        raise InvalidValue(f"every row of {grid.path} has a missing cell; ignore the empty columns")
    mark = decimal_mark(grid, features if target is None or kind == "text" else [*features, target])
    return Table(
        points=list(map(list, zip(*(numbers(grid, j, rows, mark) for j in features)))),
        labels=[] if target is None else read_labels(grid, target, rows, mark, kind),
        feature_names=[grid.name(j) for j in features],
        label_name=None if target is None else grid.name(target),
        dropped_lines=[grid.lines[i] for i in sorted(gaps)],
        dropped_columns=[grid.name(j) for j in dropped],
        lines=[grid.lines[i] for i in rows],
        header=grid.header,
        feature_columns=features,
        label_column=target,
        width=len(grid.columns),
    )


def _is_dropped(cells: list[str], missing: str, drop_text: bool) -> bool:
    if missing == "drop_columns" and any(map(is_missing, cells)):
        return True
    return drop_text and is_text_column(cells)


def _unlabelled_rows(grid: Grid, target: int | None, missing: str) -> set[int]:
    """The rows whose label is missing, which are refused unless they are to be dropped."""
    if target is None:
        return set()
    cells, signs = grid.columns[target], {""} if target in grid.kept else MISSING_LABELS
    rows = [i for i, cell in enumerate(cells) if cell.lower() in signs]
    if rows and missing != "drop_rows":
        cell = cells[rows[0]]
        otherwise = Message(", or ", grid.keeping(target), " if that is a class") if cell else ""
        advice = "pass ", Option("missing", "drop_rows"), otherwise
        raise grid.error(rows[0], target, f"the label is missing ({shown(cell)}); ", *advice)
    return set(rows)


def _features_like(
    like: Table, grid: Grid, offered: list[int], header: bool | None
) -> tuple[list[int], list[int]]:
    """The columns that hold another table's features, in its order, and those that it lacks."""
    grid.needs_every_column = True
    names, first = set(like.feature_names), {cells[0] for cells in grid.columns}
    if header is None and not grid.names and len(grid.lines) > 1 and names <= first:
        grid.take_header()  # its names looked like data
    if like.header and grid.header == like.header:
        return like.feature_columns, []
    has_every_name = len(names.intersection(grid.names or ())) == len(like.feature_names)
    if not (has_every_name or (like.header and grid.header)):
        return _by_position(like, grid, offered), []
    found = grid.positions(like.feature_names, "like")
    if len(set(found)) < len(found):
        raise InvalidValue(
            f"the first table has two features of one name; {grid.path} needs its header"
        )
    if not like.header and len(grid.columns) == like.width:
        return found, []  # the first table's names came from a comment
    known = set(map(name_key, like.header or [like.label_name or ""]))
    new = [j for j in sorted(set(offered) - set(found)) if name_key(grid.name(j)) not in known]
    if lost := [j for j in new if not (is_text_column(grid.columns[j]) or name_sign(grid, j))]:
        fault = "the first table has no such column; add it there or, if it is no feature, pass "
        raise grid.error(0, lost[0], fault, grid.ignoring(*lost))
    return found, new


def _by_position(like: Table, grid: Grid, offered: list[int]) -> list[int]:
    """Without names, only the width tells whether the label and the unused columns are there."""
    features, everything = set(like.feature_columns), set(range(like.width))
    label = everything & {like.label_column}
    choices = {
        tuple(offered[i] for i, j in enumerate(sorted(layout)) if j in features): layout
        for layout in (everything, everything - label, features | label, features)
        if len(layout) == len(offered)
    }
    if len(choices) == 1:
        ((found, layout),) = choices.items()
        # A first column of IDs makes a table just as wide as its label would.
        if len(found) < len(offered) and found[0] == offered[0] and len(grid.lines) > 1:
            first = grid.columns[found[0]]
            counts = counts_from(0, first) or counts_from(1, first)
            sign = "counts the rows" if counts else identifier_sign(grid, found[0])
            refuse_identifier(grid, found[0], sign)
        at = dict(zip(sorted(layout), offered))
        if like.label_column not in at or _may_be_labels(grid.columns[at[like.label_column]], like):
            return [at[j] for j in like.feature_columns]
    if len(offered) > len(features):
        refuse_identifier(grid, offered[0], identifier_sign(grid, offered[0]))
    raise InvalidValue(
        f"cannot tell which of {len(offered)} column(s) in {grid.path} are the {len(features)} "
        "features; give both tables a header, or leave out the others with ",
        Option("ignore"),
    )


def _may_be_labels(cells: list[str], like: Table) -> bool:
    """Whether most cells are missing or are classes of the table, if its labels are classes."""
    classes, parse = set(like.labels), number_parser(".", grouped=False)
    known = sum(is_missing(cell) or cell in classes or parse(cell) in classes for cell in cells)
    return 2 * known > len(cells) or 2 * len(classes) > len(like.labels)
