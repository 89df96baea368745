"""Figure 4: least squares on 16x16 digits, 0-4 against 5-9, forecast from 2,560 images."""

from live_data import data_parser, load_digit_images
from paper import reproduce
from sklearn.linear_model import RidgeClassifier

if __name__ == "__main__":
    X, digit = load_digit_images(data_parser(__doc__).parse_args().data, 16)
    # The tiny penalty only copes with border pixels that are always blank.
    model = RidgeClassifier(alpha=1e-6)
    sizes = [320, 640, 1280, 2560]
    reproduce(4, model, X.astype(float), digit >= 5, train_sizes=sizes, n_repeats=10)
