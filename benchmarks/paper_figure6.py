"""Figure 6: a LeNet-like network against one with more feature maps, from 12,000 images."""

import matplotlib.pyplot as plt
import numpy as np
import torch
from joblib import Parallel, delayed
from live_data import data_parser, load_digit_images
from paper import PICTURES, draw, full_error, measure_laws, report
from sklearn.base import BaseEstimator, ClassifierMixin
from skorch import NeuralNetClassifier
from skorch.callbacks import LRScheduler
from torch import nn

N_EPOCHS = 12


class LeNet(ClassifierMixin, BaseEstimator):
    """Two convolutions with pooling, then a linear layer. It seeds PyTorch, as skorch does not."""

    def __init__(self, maps: tuple[int, int], random_state: int | None = None) -> None:
        self.maps = maps
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> "LeNet":
        torch.manual_seed(self.random_state or 0)
        first, second = self.maps
        layers = [nn.Unflatten(1, (1, 28, 28))]
        for n_in, n_out in ((1, first), (first, second)):
            layers += [nn.Conv2d(n_in, n_out, 5), nn.Tanh(), nn.AvgPool2d(2)]
        self.net_ = NeuralNetClassifier(
            nn.Sequential(*layers, nn.Flatten(), nn.Linear(16 * second, 10)),
            criterion=nn.CrossEntropyLoss,
            optimizer=torch.optim.Adam,
            lr=0.01,
            batch_size=64,
            max_epochs=N_EPOCHS,
            callbacks=[LRScheduler("CosineAnnealingLR", T_max=N_EPOCHS)],
            iterator_train__shuffle=True,
            train_split=None,
            verbose=0,
        ).fit(X, y.astype(np.int64))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.net_.predict(X)


def main() -> None:
    X, digit = load_digit_images(data_parser(__doc__).parse_args().data, 28)
    models = {"4 and 12 maps": LeNet((4, 12)), "8 and 24 maps": LeNet((8, 24))}
    errors = Parallel(-1, mmap_mode="c")(delayed(full_error)(m, X, digit) for m in models.values())
    _, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
    for (name, model), measured, ax in zip(models.items(), errors, axes, strict=True):
        laws = measure_laws(model, X, digit, train_sizes=[1500, 3000, 6000, 12_000], n_repeats=2)
        report(f"Figure 6, {name}", laws, measured)
        draw(laws["prior"], measured, ax, name)
    plt.savefig(PICTURES / "figure6.png", dpi=80)


if __name__ == "__main__":
    main()
