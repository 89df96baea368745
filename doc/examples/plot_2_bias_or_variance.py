"""
Bias or variance?
=================

Two decision trees both predict poorly. One is too simple for the data, and the other learns the
accidents of its training rows. They need opposite remedies, and this example tells which is which.
"""

# %%
# We measure both trees on the same generated data, by their root mean squared error (RMSE).
import matplotlib.pyplot as plt
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeRegressor

from sklearn_lcx import PowerLawLearningCurve

X, y = make_friedman1(2000, noise=1, random_state=0)
options = {"scoring": "neg_root_mean_squared_error", "random_state": 0}
shallow = PowerLawLearningCurve(DecisionTreeRegressor(max_depth=3), **options).fit(X, y)
unpruned = PowerLawLearningCurve(DecisionTreeRegressor(), **options).fit(X, y)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), sharey=True, layout="constrained")
shallow.plot(ax=left, name="a shallow tree")
unpruned.plot(ax=right, name="an unpruned tree")

# %%
# The shallow tree is nearly as wrong on its training rows as on new ones, so more rows have little
# left to teach it. The unpruned tree makes no error on its training rows, and its test error is
# still falling.
#
# Ask for a diagnosis
# -------------------
# A flat curve could also mean that the data is noisy, and that no model does better. To rule that
# out, ``fit`` has trained two cheap reference models on the same rows, and ``diagnose`` compares
# yours with them.
print(shallow.diagnose())

# %%
# For the unpruned tree we also say which error would be good enough.
diagnosis = unpruned.diagnose(target_error=2.5)
print(diagnosis)

# %%
# The picture shows how much of the error each remedy would remove.
diagnosis.plot()

# %%
# Follow the advice
# -----------------
# Extra trees average many deep trees, which keeps their flexibility and removes much of their
# variance. To compare curves, draw them on the same axes.
forest = PowerLawLearningCurve(ExtraTreesRegressor(30), reference=None, **options).fit(X, y)

ax = shallow.plot(name="shallow tree").ax_
unpruned.plot(ax=ax, name="unpruned tree")
forest.plot(ax=ax, name="extra trees", target_error=2.5)

# %%
# Here a change of model brings more than many times the rows would. :doc:`/diagnosis` explains all
# the verdicts.
