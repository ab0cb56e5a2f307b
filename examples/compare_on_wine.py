"""What each of ExNRule's ingredients is worth, on red wine or on your own table.

Usage: python examples/compare_on_wine.py [TABLE]     (the label is the last column)

Every model gets the same 70/30 splits, and learns its scaling from the training part alone.
`refknn evaluate TABLE --compare` does the same, with more options.
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import compare, ingredients, read_table

WINE = Path(__file__).with_name("winequality-red.uci.csv")


def main(path):
    table = read_table(path)
    X, y, classes = table.points, table.labels, Counter(table.labels)
    if not 1 < len(classes) <= len(y) / 2:
        raise ValueError(
            f"the last column of {path} has {len(classes)} distinct values in {len(y)} rows; "
            "it must hold two or more classes that recur"
        )
    print(f"{len(X)} rows, {len(X[0])} features, {len(classes)} classes of {table.label_name!r}.")
    print(f"Always guessing the commonest class scores {max(classes.values()) / len(y):.3f}.")
    for title, scale in ("Unscaled", None), ("Standardised", "standard"):
        print(f"\n{title}\n{compare(X, y, ingredients(scale=scale), repeats=5)}", flush=True)
    print("\nDo not rank two models by a gap smaller than those deviations.")


if __name__ == "__main__":
    try:
        main(sys.argv[1] if len(sys.argv) > 1 else WINE)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
