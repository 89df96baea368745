"""
Should I label more?
====================

You have 2,000 labelled rows, and another 8,000 labels would cost real money. This example
forecasts what they would bring, and then checks the forecast by training on all 10,000 rows.
"""

# %%
# The data is generated, so we can put the labels that we have not bought yet to one side. We also
# keep 20,000 rows for the check at the end. The forecast sees neither.
from sklearn.datasets import make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_lcx import PowerLawLearningCurve

X, y = make_classification(30_000, n_informative=12, n_clusters_per_class=6, random_state=0)
X_today, y_today = X[:2000], y[:2000]
X_check, y_check = X[10_000:], y[10_000:]
model = make_pipeline(StandardScaler(), SVC())

# %%
# Measure the curve
# -----------------
# ``fit`` trains the model on subsamples of several sizes, and scores it on held-out rows.
# ``predict_gain`` continues the trend of those scores. The size that you give it includes the rows
# that you already have.
curve = PowerLawLearningCurve(model, random_state=0).fit(X_today, y_today)
print(curve.predict_gain(10_000))

# %%
# If the labels are worth their price even at the low end of the interval, buy them. If they are not
# worth it even at the high end, do not. In between, buy some of them and measure again.
#
# You can also start from the score that you need, and ask how many rows it takes.
print(curve.required_size(target_score=0.85))

# %%
# This answer is vaguer because the curve flattens: a small doubt about the score is a large doubt
# about the number of rows.
#
# A picture for the person who pays
# ---------------------------------
# The dots were measured, and the dashed line is the forecast. The step from the diamond to the
# square is the gain. ``score_type="test"`` leaves out the scores on the training rows.
display = curve.plot(kind="score", score_type="test", gain_at=10_000, target_score=0.85)

# %%
# Was the forecast right?
# -----------------------
# Now we buy the labels. We train the model on 2,000 and on 10,000 rows, and score both on the rows
# that we kept for the check.
before = model.fit(X_today, y_today).score(X_check, y_check)
after = model.fit(X[:10_000], y[:10_000]).score(X_check, y_check)
gain = curve.predict_gain(10_000)
print(f"Forecast gain: {gain.gain:.3f} (90% interval: {gain.low:.3f} to {gain.high:.3f})")
print(f"Real gain:     {after - before:.3f} (accuracy went from {before:.3f} to {after:.3f})")

# %%
# One check proves little, since a 90% interval is meant to miss one time in ten.
# :doc:`/benchmarks` reports on many data sets. The forecast also assumes that the new rows are like
# the old ones, with labels of the same quality.
