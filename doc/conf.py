"""Sphinx settings."""

from sphinx.application import Sphinx

from sklearn_lcx import __version__

project = "sklearn-lcx"
release = __version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.doctest", "numpydoc", "sphinx_gallery.gen_gallery"]
exclude_patterns = ["_build", "examples"]
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_show_copyright = False
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "generated/examples",
    "ignore_pattern": "measure_",
    "within_subsection_order": "FileNameSortKey",
    "run_stale_examples": True,  # their output changes with the package, too
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
    "remove_config_comments": True,
    "capture_repr": (),
}
doctest_global_setup = """
import matplotlib
matplotlib.use("Agg")

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC
from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

X, y = load_digits(return_X_y=True)
"""


def run_examples_for_html_only(app: Sphinx) -> None:
    """Other builders skip the examples, and so lack the pictures that pages borrow from them."""
    if app.builder.format != "html":
        app.config.sphinx_gallery_conf["plot_gallery"] = False
        app.config.suppress_warnings = [*app.config.suppress_warnings, "image.not_readable"]


def setup(app: Sphinx) -> None:
    """Decide before the gallery is generated, which has the default priority of 500."""
    app.connect("builder-inited", run_examples_for_html_only, priority=400)
