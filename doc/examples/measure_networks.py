"""Print the table of scores that plot_4_network.py starts from."""

from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier

X, y = make_classification(
    84_000, 30, n_informative=15, n_classes=4, n_clusters_per_class=6, random_state=0
)
X_test, y_test = X[-20_000:], y[-20_000:]

for layers in [(32,), (128, 128)]:
    for size in [500, 1000, 2000, 4000, 8000, 64_000]:
        network = MLPClassifier(
            layers, learning_rate_init=0.005, early_stopping=True, max_iter=500, random_state=0
        )
        print(layers, size, round(network.fit(X[:size], y[:size]).score(X_test, y_test), 4))
