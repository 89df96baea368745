"""Extrapolate learning curves, and choose models from cheap fits on small subsamples."""

from ._curve import PowerLawLearningCurve
from ._diagnosis import Diagnosis
from ._fit import fit_power_law
from ._law import PowerLaw
from ._plot_curve import PowerLawDisplay
from ._plot_race import RaceDisplay
from ._required_size import RequiredSize
from ._selector import ClassifierSelector, RegressorSelector
from ._version import __version__

__all__ = [
    "ClassifierSelector",
    "Diagnosis",
    "PowerLaw",
    "PowerLawDisplay",
    "PowerLawLearningCurve",
    "RaceDisplay",
    "RegressorSelector",
    "RequiredSize",
    "__version__",
    "fit_power_law",
]
