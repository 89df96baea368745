"""Extrapolate learning curves, and choose models from cheap fits on small subsamples."""

from ._estimators.curve import PowerLawLearningCurve
from ._estimators.diagnosis import Diagnosis
from ._estimators.law import PowerLaw, fit_power_law
from ._estimators.search import PowerLawSearchCV
from ._estimators.selector import ClassifierSelector, RegressorSelector
from ._forecast.gain import Gain
from ._forecast.law import Interval
from ._forecast.required_size import RequiredSize
from ._migration import restore_old_paths as _restore_old_paths
from ._plot.curve import PowerLawDisplay
from ._plot.diagnosis import DiagnosisDisplay
from ._plot.race import RaceDisplay
from ._version import __version__

__all__ = [
    "ClassifierSelector",
    "Diagnosis",
    "DiagnosisDisplay",
    "Gain",
    "Interval",
    "PowerLaw",
    "PowerLawDisplay",
    "PowerLawLearningCurve",
    "PowerLawSearchCV",
    "RaceDisplay",
    "RegressorSelector",
    "RequiredSize",
    "__version__",
    "fit_power_law",
]

_restore_old_paths(__name__)
