"""Choose k by cross-validation, then test it once. Usage: python examples/choose_k.py [FOLDER]"""

import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import KNeighborsClassifier, plots, select_k

random = Random(0).random


def sample(size):
    """Points in a square, labelled by whether they lie in a disc. About 15% of labels are wrong."""
    X = [(2 * random() - 1, 2 * random() - 1) for _ in range(size)]
    is_inside = [(a * a + b * b < 0.6) != (random() < 0.15) for a, b in X]
    return X, ["inside" if inside else "outside" for inside in is_inside]


X, y = sample(200)
selection = select_k(KNeighborsClassifier(), X, y, range(1, 80, 4), cv=10)
print(" k  training error  validation error")
for k, training, validation in zip(
    selection.ks, selection.training_errors, selection.validation_errors
):
    mark = "  best" if k == selection.best_k else ""
    print(f"{k:2}  {training:14.3f}  {validation:16.3f}{mark}")

# The least of many validation errors flatters its k, so fresh rows have the last word.
model = KNeighborsClassifier(selection.best_k).fit(X, y)
print(
    f"On 1000 fresh points, k = {selection.best_k} has error {1 - model.score(*sample(1000)):.3f}."
)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
for name, picture in {
    "error-against-k.svg": plots.error_against_k(selection),
    "regions-best-k.svg": plots.decision_regions(model, X, y, title=f"k = {selection.best_k}"),
}.items():
    picture.save(folder / name)
    print("Wrote", folder / name)
