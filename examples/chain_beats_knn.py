"""A shape that fools kNN but not the chain. Usage: python examples/chain_beats_knn.py [FOLDER]

The shape is made for the purpose, and the chain's regions show that it can also run off the trail
into the clump. To see what the chain is worth on real data, run compare_on_wine.py.
"""

import sys
from pathlib import Path
from statistics import mode

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import ExNRuleClassifier, KNeighborsClassifier, chain, plots

# The query continues a thin trail, whose end passes close to a dense clump.
trail = [(0, 0), (1, 1.5), (2, 2.8), (3.2, 3.9), (4.6, 4.7), (6.1, 5.2)]
clump = [(7.2, 3.2), (8.1, 3.3), (8.9, 3.6), (7.7, 2.5), (8.6, 2.6), (7, 2), (8.1, 1.6), (9.3, 2)]
X, y = trail + clump, ["trail"] * len(trail) + ["clump"] * len(clump)
query, k = (7.6, 5.4), 5

knn = KNeighborsClassifier(k).fit(X, y)
(nearest,) = knn.kneighbors([query], return_distance=False)
for rule, voters in ("kNN", nearest), ("The chain", chain(X, query, k)):
    votes = [y[row] for row in voters]
    print(f"{rule} hears {', '.join(votes)}, and says {mode(votes)}.")

# An ensemble of one member that has every row and both features is the plain chain.
one_chain = ExNRuleClassifier(k).fit(X, y, draws=[(range(len(X)), [0, 1])])

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
for name, picture in {
    "chain.svg": plots.chain_and_nearest(X, y, query, k, title="The chain follows the trail"),
    "regions-knn.svg": plots.decision_regions(knn, X, y, title=f"kNN, k = {k}"),
    "regions-chain.svg": plots.decision_regions(one_chain, X, y, title=f"The chain, k = {k}"),
}.items():
    picture.save(folder / name)
    print("Wrote", folder / name)
