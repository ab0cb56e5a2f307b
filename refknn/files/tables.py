"""A table of points and their labels, read as people save it or refused with the cause."""

from typing import Any, Literal, NamedTuple, Unpack

from refknn.files.cells import MISSING_LABELS, Number, is_missing, shown
from refknn.files.features import decimal_mark, is_text_column, numbers, refuse_identifiers
from refknn.files.grid import AnyPath, Column, Columns, Dialect, Grid, check_choice, read_grid
from refknn.files.labels import labels as read_labels


class Table(NamedTuple):
    """Points and labels, and the places in the file that they came from."""

    points: list[list[Number]]
    labels: list[Any]  # empty if there is no label column
    feature_names: list[str]
    label_name: str | None
    dropped_lines: list[int]  # for a missing cell
    dropped_columns: list[str]  # for missing cells or text
    lines: list[int]  # of each point
    header: list[str] | None
    feature_columns: list[int]
    label_column: int | None
    width: int


class _Unset:
    def __repr__(self) -> str:
        return "<last column>"


_UNSET = _Unset()


def read_table(
    path: AnyPath,
    *,
    label: Column | _Unset | None = _UNSET,
    ignore: Columns = (),
    keep: Columns = (),
    missing: Literal["refuse", "drop_rows", "drop_columns"] = "refuse",
    drop_text: bool = False,
    labels: Literal["number", "text"] | None = None,
    like: Table | None = None,
    **dialect: Unpack[Dialect],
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
        raise TypeError(f"like is a {type(like).__name__}; it must be a Table from read_table")
    if like and (drop_text or missing == "drop_columns"):
        raise ValueError("no column can be dropped from a table that must be like another")
    grid = read_grid(path, dialect)
    if isinstance(label, _Unset):
        label = None if like else -1
    target = None if label is None else grid.position(label, "label")
    ignored, kept = set(grid.positions(ignore, "ignore")), set(grid.positions(keep, "keep"))
    if target in ignored:
        raise ValueError(f"column {target} is both the label and ignored; name another label")
    offered = [j for j in range(len(grid.columns)) if j != target and j not in ignored]
    if like:
        grid = _with_header_of(like, grid) if dialect.get("header") is None else grid
        features, dropped = _features_like(like, grid, offered), []
    else:
        dropped = [j for j in offered if _is_dropped(grid.columns[j], missing, drop_text)]
        features = sorted(set(offered) - set(dropped))
        if len(grid.columns) > 1:  # a lone column of 0, 1, 2, ... is points on a line
            refuse_identifiers(grid, (j for j in features if j not in kept))
    if not features:
        raise ValueError(
            f"{grid.path} has {len(grid.columns)} column(s) and none is left as a feature; "
            "pass label=None if it has no labels, or name its delimiter"
        )
    gaps = _unlabelled_rows(grid, target, target in kept, missing)
    if missing == "drop_rows":
        gaps |= {i for j in features for i, cell in enumerate(grid.columns[j]) if is_missing(cell)}
    return _table(grid, features, target, labels, gaps, dropped)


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
        raise ValueError(f"every row of {grid.path} has a missing cell; ignore the empty columns")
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


def _is_dropped(cells: tuple[str, ...], missing: str, drop_text: bool) -> bool:
    if missing == "drop_columns" and any(map(is_missing, cells)):
        return True
    return drop_text and is_text_column(cells)


def _unlabelled_rows(grid: Grid, target: int | None, kept: bool, missing: str) -> set[int]:
    """The rows whose label is missing, which are refused unless they are to be dropped."""
    if target is None:
        return set()
    cells, signs = grid.columns[target], {""} if kept else MISSING_LABELS
    rows = [i for i, cell in enumerate(cells) if cell.lower() in signs]
    if rows and missing != "drop_rows":
        cell = cells[rows[0]]
        otherwise = f", or keep={target} if that is a class" if cell else ""
        raise ValueError(
            f"{grid.place(rows[0], target)}: the label is missing ({shown(cell)}); "
            f"pass missing='drop_rows'{otherwise}"
        )
    return set(rows)


def _with_header_of(like: Table, grid: Grid) -> Grid:
    """The grid with its first row as the header, if that repeats names which looked like data."""
    first = [cells[0] for cells in grid.columns]
    if grid.header or len(grid.lines) < 2 or not set(like.feature_names) <= set(first):
        return grid
    return grid._replace(header=first, columns=[c[1:] for c in grid.columns], lines=grid.lines[1:])


def _features_like(like: Table, grid: Grid, offered: list[int]) -> list[int]:
    """The columns that hold another table's features, in that table's order."""
    if like.header and grid.header == like.header:
        return like.feature_columns
    if like.header and grid.header:
        found = grid.positions(like.feature_names, "like")
        if len(set(found)) < len(found):
            raise ValueError(f"like has two features of one name; {grid.path} needs its header")
        return found
    # Without names, only the width tells whether the label and the unused columns are there.
    features, everything = set(like.feature_columns), set(range(like.width))
    label = everything & {like.label_column}
    layouts = [features, features | label, everything - label, everything]
    choices = {
        tuple(offered[i] for i, j in enumerate(sorted(layout)) if j in features)
        for layout in layouts
        if len(layout) == len(offered)
    }
    if len(choices) != 1:
        raise ValueError(
            f"cannot tell which of {len(offered)} column(s) in {grid.path} are the "
            f"{len(features)} features; give both tables a header, or ignore the other columns"
        )
    by_column = dict(zip(sorted(features), choices.pop()))
    return [by_column[j] for j in like.feature_columns]
