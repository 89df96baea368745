"""
Extrapolating a network's results
=================================

You have trained two networks on a few small subsets, and written down their scores. This example
forecasts from that table alone what each would reach with eight times the rows.
"""

# %%
# The scores can come from any framework. These are the accuracies of two ``MLPClassifier`` networks
# on generated data with four classes. Each was trained once at each size, and scored on the same
# 20,000 test rows. The script that measured them is at the end of this page.
import matplotlib.pyplot as plt

from sklearn_lcx import fit_power_law

sizes = [500, 1000, 2000, 4000, 8000]
accuracies = {
    "small network": [0.3808, 0.4808, 0.5222, 0.5832, 0.6307],
    "large network": [0.4875, 0.5417, 0.6239, 0.6825, 0.7344],
}

# %%
# Fit a curve to each
# -------------------
# ``fit_power_law`` trains nothing. ``n_test`` tells it how many rows each score was measured on, so
# that the intervals allow for a lucky test set. For another metric, pass its name as ``scoring``.
laws = {
    name: fit_power_law(sizes, test_scores=scores, n_test=20_000)
    for name, scores in accuracies.items()
}
for name, law in laws.items():
    print(f"The {name}:\n{law.predict_gain(64_000)}\n")

# %%
# Check the forecasts
# -------------------
# The script also trained both networks on 64,000 rows. We kept those two scores out of the table,
# and now draw them as stars.
measured = {"small network": 0.6972, "large network": 0.8906}

_, ax = plt.subplots(figsize=(8, 4.8), layout="constrained")
ax.plot([64_000] * 2, [*measured.values()], "k*", markersize=12, zorder=5, label="measured later")
for name, law in laws.items():
    law.plot(ax=ax, name=name, kind="score", gain_at=64_000)
    low, high = law.predict_score_interval(64_000)
    print(
        f"{name}: forecast {law.predict_score(64_000):.3f} "
        f"(90% interval: {low:.3f} to {high:.3f}), measured {measured[name]:.3f}"
    )

# %%
# Five scores say little about where a curve will level off. Both networks gained about six points
# with each doubling in the table. The large one nearly kept that pace, and the small one did not.
# The plot warns that the large one's scores are not yet on a power law: they rise in a straight
# line, where the law bends. So plan with the interval and not with the line, and remember that one
# interval in ten is meant to miss. The forecast is better if you also pass ``train_scores``, and
# several runs at each size.
#
# How the table was measured
# --------------------------
# This script takes about 20 seconds. The scores above are from scikit-learn 1.9.1, and another
# version or processor can give slightly different ones.
#
# .. literalinclude:: /examples/measure_networks.py
