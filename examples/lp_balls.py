"""Which point is nearest depends on p. Usage: python examples/lp_balls.py [FOLDER]"""

import math
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # run from a clone, uninstalled
from refknn import LinearScan, distance, plots

ps = [0.5, 1, 2, 4, math.inf]
origin, points = (0, 0), [(0, 6), (2, 5), (4, 4)]

print("p   ", *(f"{point!s:>7}" for point in points), " nearest to the origin")
for p in ps:
    (nearest,) = LinearScan(points, p).nearest(origin)
    distances = [f"{distance(origin, point, p):7.3f}" for point in points]
    print(f"{p:<4}", *distances, "", points[nearest.index])

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
plots.unit_balls(ps).save(folder / "lp-balls.svg")
print("Wrote", folder / "lp-balls.svg")
