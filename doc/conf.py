"""Sphinx settings."""

from sklearn_lcx import __version__

project = "sklearn-lcx"
release = __version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.doctest", "numpydoc"]
exclude_patterns = ["_build"]
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_show_copyright = False
doctest_global_setup = """
import matplotlib
matplotlib.use("Agg")

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC
from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

X, y = load_digits(return_X_y=True)
"""
