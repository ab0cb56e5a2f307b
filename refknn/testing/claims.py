"""What an implementation says about itself: its arithmetic and its conventions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

from refknn.inputs.errors import InvalidValue, Option
from refknn.inputs.options import as_choice, as_integer
from refknn.inputs.points import as_fraction
from refknn.metrics import METRICS, Metric
from refknn.spec.knn import Weights
from refknn.testing.rounding import rounding_of
from refknn.testing.rounding.floats import FLOAT_TYPES, FloatType
from refknn.testing.rounding.forms import Form
from refknn.testing.rounding.tolerance import Arithmetic, Tolerance

_WHOLE_NUMBERS = {"int8": range(-128, 128), "uint8": range(256), "bit": range(2)}
DTYPES = ("exact", *FLOAT_TYPES)
STORAGES = (*FLOAT_TYPES, *_WHOLE_NUMBERS)
FORMULAS = ("direct", "expansion")
SCORES = tuple(
    {score: None for metric in METRICS.values() for score in rounding_of(metric).forms(1)}
)


@dataclass(frozen=True)
class Claim:
    """The terms on which an answer is judged. docs/checks.md explains each."""

    dtype: str = "float64"
    formula: str = "direct"
    squared: bool = False
    index_base: int = 0
    canonical: bool = False
    closed: bool | None = None
    weights: Weights = field(default="uniform", hash=False)  # a function may be unhashable
    storage: str | None = None
    score: str = "distance"
    min_recall: float | None = None
    quantized: bool = False

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """The claim that some of these options make. The others are about something else."""
        return cls(**{name: options[name] for name in CLAIMS if name in options})

    def __post_init__(self) -> None:
        # The fields are frozen, and are replaced here by Python's own values.
        keep = partial(object.__setattr__, self)
        keep("dtype", as_choice(_type_name(self.dtype), "dtype", *DTYPES))
        if self.storage is not None:
            keep("storage", as_choice(_type_name(self.storage), "storage", *STORAGES))
        keep("index_base", as_integer(self.index_base, "index_base", 0, 1))
        if self.closed is not None:
            keep("closed", bool(as_choice(self.closed, "closed", None, False, True)))
        if self.min_recall is not None:
            if not 0 <= as_fraction(self.min_recall, "min_recall") <= 1:
                raise InvalidValue.of("min_recall", self.min_recall, "it must be from 0 to 1")
            keep("min_recall", float(self.min_recall))
        as_choice(self.formula, "formula", *FORMULAS)
        as_choice(self.score, "score", *SCORES)
        as_choice(self.squared, "squared", False, True)
        as_choice(self.canonical, "canonical", False, True)
        if as_choice(self.quantized, "quantized", False, True) and self.min_recall is None:
            reason = ", since only recall can judge an index whose scores are not checked"
            raise InvalidValue(Option("quantized", True), " needs ", Option("min_recall"), reason)
        if not callable(self.weights) and self.weights not in ("uniform", "distance"):
            needed = "it must be 'uniform', 'distance' or a function"
            raise InvalidValue.of("weights", self.weights, needed)

    @property
    def is_exact(self) -> bool:
        """Whether the only rounding is of each reported distance, once."""
        return self.dtype == "exact" and self.storage not in FLOAT_TYPES

    @property
    def floats(self) -> FloatType:
        """The type of the arithmetic, and of the reported distances."""
        return FLOAT_TYPES.get(self.dtype, FLOAT_TYPES["float64"])

    @property
    def stored_as(self) -> str:
        """The name of the type that holds the coordinates."""
        return self.storage or self.dtype

    @property
    def stored_floats(self) -> FloatType:
        """The type to which the coordinates are rounded."""
        return FLOAT_TYPES.get(self.stored_as, self.floats)

    @property
    def stored_range(self) -> range | None:
        """The values that the storage holds, if they are whole numbers."""
        return _WHOLE_NUMBERS.get(self.stored_as)

    def form(self, metric: Metric, dimension: int) -> Form:
        """How distances are reported. It raises if the metric has no such score."""
        forms = rounding_of(metric).forms(dimension)
        if (form := forms.get(self.score)) is None:
            raise InvalidValue.of("score", self.score, f"for {metric} it must be one of {[*forms]}")
        if self.squared and not form.is_root:
            reason = f" has no meaning for the {self.score} under {metric}, which is not a root"
            raise InvalidValue(Option("squared", True), reason)
        return form._replace(power=2 * form.power) if self.squared else form

    def tolerance(self, metric: Metric, dimension: int) -> Tolerance:
        """The rounding that this claim allows."""
        expands = self.formula == "expansion"
        arithmetic = Arithmetic(self.floats, self.stored_floats, self.is_exact, expands)
        return rounding_of(metric)(metric, dimension, arithmetic, self.form(metric, dimension))

    def __str__(self) -> str:
        rounding = f"{self.dtype}, {self.formula} formula"
        arithmetic = "exact arithmetic" if self.dtype == "exact" else rounding
        conventions = {
            f"{self.storage} storage": self.stored_as != self.dtype,
            f"{self.score} scores": self.score != "distance",
            "squared distances": self.squared,
            "indices from 1": self.index_base,
            "ties by index": self.canonical,
            "closed ball": self.closed,
            "open ball": self.closed is False,
            "weighted votes": self.weights != "uniform",
            "approximate": self.min_recall is not None,
            "quantised scores": self.quantized,
        }
        return ", ".join([arithmetic, *(name for name, holds in conventions.items() if holds)])


CLAIMS = [each.name for each in fields(Claim)]


def _type_name(kind: Any) -> str:
    """A type's name. NumPy's types and dtypes have the same names as ours."""
    return getattr(kind, "__name__", str(kind))
