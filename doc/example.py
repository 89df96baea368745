"""Forecast one model's error on the digits that scikit-learn ships, then rank four models."""

from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_lcx import ClassifierSelector, PowerLawLearningCurve

X, y = load_digits(return_X_y=True)

curve = PowerLawLearningCurve(SVC(), random_state=0).fit(X, y)
answers = curve.predict_gain(5000), curve.required_size(target_score=0.99), curve.diagnose()
print(curve, *answers, sep="\n\n", end="\n\n")

candidates = [
    ("svc", SVC(C=10)),
    ("neighbours", KNeighborsClassifier()),
    ("linear", RidgeClassifier()),
    ("tree", DecisionTreeClassifier()),
]
print(ClassifierSelector(candidates, random_state=0).fit(X, y))
