"""Figure 5: a 100-10-10 network on 10x10 digits, forecast from 8,000 images."""

from live_data import data_parser, load_digit_images
from paper import reproduce
from sklearn.neural_network import MLPClassifier

if __name__ == "__main__":
    X, digit = load_digit_images(data_parser(__doc__).parse_args().data, 10)
    model = MLPClassifier((10,), "tanh", solver="lbfgs", max_iter=400, random_state=0)
    reproduce(5, model, X, digit, train_sizes=[500, 1000, 2000, 4000, 8000], n_repeats=5)
