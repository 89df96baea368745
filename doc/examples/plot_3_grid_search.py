"""
Replacing a grid search
=======================

A grid search trains every setting on every fold. This example runs the same search with
``GridSearchCV`` and with ``PowerLawSearchCV``, and compares their time and their choice.
"""

# %%
# We tune a support vector machine on 8,000 generated rows, and keep 5,000 more to test the winners.
import time

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

from sklearn_lcx import PowerLawSearchCV

X, y = make_classification(13_000, n_informative=10, n_clusters_per_class=3, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=8000, random_state=0)
grid = {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]}

# %%
# Change the name
# ---------------
# Both classes take the same arguments. ``PowerLawSearchCV`` starts every setting on a few hundred
# rows, and gives more only to those that could still win. It draws those rows at random, so we give
# it a seed.
full = GridSearchCV(SVC(), grid, cv=3)
race = PowerLawSearchCV(SVC(), grid, cv=3, random_state=0)

for search in (full, race):
    start = time.perf_counter()
    search.fit(X_train, y_train)
    seconds = time.perf_counter() - start
    print(f"{type(search).__name__} chose {search.best_params_} in {seconds:.1f} s.")
    print(f"  Its accuracy on the test rows is {search.score(X_test, y_test):.3f}.")

# %%
# Where several settings are nearly as good, the two searches can choose differently. The saving in
# time grows with the data, and on a thousand rows or fewer there is little of it.
#
# See how the race went
# ---------------------
# Each line follows the error of one setting as it gets more rows, and a square shows where it was
# stopped.
race.plot()

# %%
# Compare the results
# -------------------
# ``cv_results_`` lists the settings in the same order in both searches. In the race,
# ``mean_test_score`` is a forecast for all 8,000 rows. That makes settings comparable although
# they stopped at different sizes.
table = pd.DataFrame(race.cv_results_["params"])
table["grid search"] = full.cv_results_["mean_test_score"]
table["race"] = race.cv_results_["mean_test_score"]
table["rows in the race"] = race.cv_results_["largest_size"]
print(table.sort_values("grid search", ascending=False).round(3).to_string(index=False))

# %%
# The forecast for a setting that stopped early is rough. Use it to see that the setting lost, and
# not by how much. :doc:`/search` covers random search, several metrics and the other options.
