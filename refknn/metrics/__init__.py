"""The engine's metrics. Each is one object in one file, and is resolved once, by `as_metric`."""

from typing import Any

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_choice
from refknn.inputs.points import as_point, check_names
from refknn.metrics.cosine import Cosine
from refknn.metrics.dot import Dot
from refknn.metrics.hamming import Hamming
from refknn.metrics.jaccard import Jaccard
from refknn.metrics.metric import Metric
from refknn.metrics.minkowski import NAMED_P, Lp

__all__ = ["METRICS", "NAMES", "Lp", "Metric", "as_metric", "distance"]

METRICS: dict[str, Metric] = {name: Lp(p) for name, p in NAMED_P.items()}
METRICS |= {metric.name: metric for metric in (Cosine(), Dot(), Hamming(), Jaccard())}
NAMES = ("minkowski", *METRICS)


def as_metric(p: Any = 2, metric: Any = "minkowski") -> Metric:
    """The metric that a caller means. A metric's name may also stand where p does.

    >>> as_metric(3), as_metric(metric="manhattan"), as_metric("cosine")
    (<p=3>, <p=1>, <cosine>)
    """
    named = METRICS.get(p) if isinstance(p, str) else p
    by_p = named if isinstance(named, Metric) else Lp(p)
    if not isinstance(metric, Metric) and as_choice(metric, "metric", *NAMES) == "minkowski":
        return by_p
    by_name: Metric = METRICS.get(metric, metric)
    if by_p != by_name and p != 2:  # The number 2 is only the default.
        raise InvalidValue.of("p", p, "it does not go with ", Option("metric", metric))
    return by_name


def distance(x: Any, y: Any, p: Any = 2, *, metric: str = "minkowski") -> float:
    """The float nearest to the true distance. Equal to `float(spec.distances.lp(p)(x, y))`.

    >>> distance([0, 0], [3, 4]), distance([2, 8], [0, 0], p=0.5)
    (5.0, 18.0)
    >>> distance([1, 0], [3, 4], metric="cosine")
    0.4
    """
    first = as_point(x, "x")
    second = as_point(y, "y", len(first), check_names(x, "x", ()))
    return as_metric(p, metric).distances(first, [second])[0]
