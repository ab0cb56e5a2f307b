"""A table of points and their labels, read as people save it or refused with the cause."""

from types import EllipsisType
from typing import Literal, Unpack

from refknn.files import cells as spelling
from refknn.files import roles
from refknn.files.binary import is_binary
from refknn.files.cells import excerpt, is_missing, is_text_column
from refknn.files.columns import Table, table_of
from refknn.files.formats import SAVE_AS_CSV
from refknn.files.grid import Grid, name_key
from refknn.files.records import AnyPath, Column, Reading
from refknn.inputs.errors import InvalidType, InvalidValue, Message, Option
from refknn.inputs.options import as_choice


class _TableGrid(Grid):
    """Dropping a row of a table renumbers nothing that matters, so the advice may suggest it."""

    def row_advice(self, line: int) -> Message:
        return Message("correct it, or leave the row out with ", self.text.skipping(line))

    def missing_advice(self, line: int) -> Message:
        advice = Message("pass ", Option("missing", "drop_rows"))
        return advice if self.needed else Message(advice, " or ", Option("missing", "drop_columns"))

    def text_advice(self, j: int) -> Message:
        drop = Message(super().text_advice(j), " or ", Option("drop_text", True))
        if 2 * len(set(self.columns[j])) > len(self.lines):  # classes would recur
            return drop
        label = Message("if it is the label, pass ", self.option("label", [j]))
        # The default label is the last column, which is no class if it holds fractions.
        if spelling.has_mark("".join(self.columns[-1])):
            return Message(label, "; if not, ", drop)
        return Message(drop, "; or, ", label)


def read_table(
    path: AnyPath,
    *,
    label: Column | EllipsisType | None = ...,
    missing: Literal["refuse", "drop_rows", "drop_columns"] = "refuse",
    drop_text: bool = False,
    labels: Literal["number", "text"] | None = None,
    like: Table | None = None,
    **options: Unpack[Reading],
) -> Table:
    """The points and labels in a text file. The label is the last column unless named, or None.

    A column is given by its name or its position, which counts from the end if negative.

    ignore      Columns to leave out.
    keep        Columns to use although they look like IDs. If it names the label's column, NA
                or ? there is a class and not a missing value.
    missing     Whether to refuse a missing cell, or to drop its row or its column.
    drop_text   Whether to drop the features in which words outnumber numbers.
    labels      "number" or "text". By default they are numbers if all are, and none is like 01.
                Labels of three letters or more that differ only in case or a final full stop, and
                any that differ only in Unicode form, are refused unless this is "text".
    like        An earlier Table, whose features to read. There is then no label unless named.
    header      Whether the first row names the columns. If not, they are called "column 0" etc.
    delimiter   One character. A space means any run of spaces and tabs.
    decimal     "." or ",". Naming it also admits thousands separators.
    encoding    UTF-8 unless named.
    skip_lines  The numbers of lines to pass over, counted from 1.
    """
    as_choice(missing, "missing", "refuse", "drop_rows", "drop_columns")
    as_choice(labels, "labels", None, "number", "text")
    if like is not None and not isinstance(like, Table):
        raise InvalidType.of("like", like, "it must be a Table from read_table")
    if like and (drop_text or missing == "drop_columns"):
        raise InvalidValue("no column can be dropped, since the first table decides the features")
    if is_binary(path):
        raise InvalidValue(f"{path} is binary, and a table must be text; {SAVE_AS_CSV}")
    grid = _TableGrid(path, options, _column_names(like))
    grid.refuse_doubtful_first_row()
    if label is ...:
        label = None if like else -1
    target = None if label is None else grid.positions([label], "label")[0]
    if target in grid.ignored:
        raise InvalidValue(f"column {target} is both the label and ignored; name another label")
    offered = [j for j in grid.offered if j != target]
    if like:
        features, dropped = _features_like(like, grid, offered)
    else:
        dropped = [j for j in offered if _is_dropped(grid.columns[j], missing, drop_text)]
        features = sorted(set(offered) - set(dropped))
        roles.refuse_ids(grid, features)
    if not features:
        fault = f"{grid.path} has {grid.width} column(s), and none is left as a feature"
        advice = Message("; if it has no labels, use ", Option("label", None))
        raise InvalidValue(fault, "" if target is None else advice)
    gaps = set() if target is None else _unlabelled_rows(grid, target, missing)
    if missing == "drop_rows":
        gaps |= {i for j in features for i, cell in enumerate(grid.columns[j]) if is_missing(cell)}
    if len(gaps) == len(grid.lines):
        raise InvalidValue(f"every row of {grid.path} has a missing cell; ignore the empty columns")
    table = table_of(grid.without(gaps) if gaps else grid, features, target, labels)
    lines = [grid.lines[i] for i in sorted(gaps)]
    return table._replace(dropped_lines=lines, dropped_columns=list(map(grid.name, dropped)))


def read_points(path: AnyPath, *, like: Table | None = None, **options: Unpack[Reading]) -> Table:
    """A table with no label, whose rows are known by their numbers, so that none may be dropped."""
    grid = Grid(path, options, _column_names(like))
    grid.refuse_doubtful_first_row()
    grid.refuse_empty_rows()
    features = _features_like(like, grid, grid.offered)[0] if like else grid.offered
    if not like or (grid.header and not like.header):  # Otherwise `like` was checked.
        roles.refuse_ids(grid, features)
        roles.refuse_labels(grid, features)
    table = table_of(grid, features)
    if not like:
        roles.refuse_unnamed_ids(grid, table.points)
    return table


def _is_dropped(cells: list[str], missing: str, drop_text: bool) -> bool:
    if missing == "drop_columns" and any(map(is_missing, cells)):
        return True
    return drop_text and is_text_column(cells)


def _unlabelled_rows(grid: Grid, target: int, missing: str) -> set[int]:
    """The rows whose label is missing, which are refused unless they are to be dropped."""
    cells, signs = grid.columns[target], {""} if target in grid.kept else spelling.MISSING_LABELS
    rows = [i for i, cell in enumerate(cells) if cell.lower() in signs]
    if not any(cells):
        fault = "every label is missing; name another with {}, and pass {}"
        raise grid.error(0, target, Message.of(fault, Option("label"), grid.ignoring(target)))
    if rows and missing != "drop_rows":
        cell = cells[rows[0]]
        otherwise = Message(", or ", grid.keeping(target), " if that is a class") if cell else ""
        advice = "pass ", Option("missing", "drop_rows"), otherwise
        raise grid.error(rows[0], target, f"the label is missing ({excerpt(cell)}); ", *advice)
    return set(rows)


def _column_names(table: Table | None) -> list[str]:
    """The name of each column that the features of a table came from."""
    last = dict(zip(table.feature_columns, table.feature_names)) if table else {}
    if not table or len(last) == len(table.feature_names):
        return list(last.values())
    return [table.header[j] if table.header else f"column {j}" for j in last]


def _features_like(like: Table, grid: Grid, offered: list[int]) -> tuple[list[int], list[int]]:
    """The columns that hold another table's features, in its order, and those that it lacks."""
    columns, dimension = list(dict.fromkeys(like.feature_columns)), len(like.feature_columns)
    vectors = list(filter(grid.holds_vectors, offered))
    has_every_name = len(set(grid.needed).intersection(grid.names or ())) == len(grid.needed)
    if like.header and grid.header == like.header:
        return columns, []
    if not has_every_name:  # Whole vectors need no name, and may be in one column or in many.
        if [len(spelling.vector_items(grid.columns[j][0])) for j in vectors] == [dimension]:
            return vectors, [j for j in offered if j not in vectors]
        if len(columns) == 1 and len(offered) >= dimension > 1 and not vectors:
            roles.refuse_ids(grid, offered)
            return offered, []
        if not (like.header and grid.header):
            return _by_position(like, columns, grid, offered), []
    found = grid.positions(grid.needed, "like")
    if len(set(found)) < len(found):
        fault = f"the first table has two features of one name; {grid.path} needs its header"
        raise InvalidValue(fault)
    if not like.header and grid.width == like.width:
        return found, []  # the first table's names came from a comment
    known = set(map(name_key, like.header or [like.label_name or ""]))
    new = [j for j in sorted(set(offered) - set(found)) if name_key(grid.name(j)) not in known]
    numeric = [j for j in new if not is_text_column(grid.columns[j])]
    if lost := [j for j in numeric if not roles.id_name_sign(grid, j)]:
        fault = "the first table has no such column; add it there or, if it is no feature, pass "
        raise grid.error(0, lost[0], fault, grid.ignoring(*lost))
    return found, new


def _by_position(like: Table, columns: list[int], grid: Grid, offered: list[int]) -> list[int]:
    """Without names, only the width tells whether the label and the unused columns are there."""
    features, everything = set(columns), set(range(like.width))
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
            counts = spelling.counts_up(grid.columns[found[0]])
            sign = "counts the rows" if counts else roles.id_sign(grid, found[0])
            roles.refuse_column(grid, found[0], sign)
        at = dict(zip(sorted(layout), offered))
        if like.label_column not in at or _may_be_labels(grid.columns[at[like.label_column]], like):
            return [at[j] for j in columns]
    if len(offered) > len(features):
        roles.refuse_column(grid, offered[0], roles.id_sign(grid, offered[0]))
    count = f"{grid.path} has {len(offered)} column(s) for the {len(features)} features"
    if len(offered) < len(features):
        raise InvalidValue(count, " of the first table")
    advice = "; give both tables a header, or leave out the others with ", Option("ignore")
    raise InvalidValue(count, ", and nothing shows which they are", *advice)


def _may_be_labels(cells: list[str], like: Table) -> bool:
    """Whether most cells are missing or are classes of the table, if its labels are classes."""
    classes, parse = set(like.labels), spelling.number_parser(".", grouped=False)
    known = sum(is_missing(cell) or cell in classes or parse(cell) in classes for cell in cells)
    return 2 * known > len(cells) or 2 * len(classes) > len(like.labels)
