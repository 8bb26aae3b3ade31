import numpy as np


def fires(weight, bias, x):
    return int(weight * x + bias > 0)


def predict(weights, bias, x):
    return np.where(x @ weights + bias >= 0, 1, 0)


def boundary(weights, bias, x1):
    return (-bias - weights[0] * x1) / weights[1]


def update(weights, bias, x, target, learning_rate):
    error = target - int(x @ weights + bias > 0)
    return weights + learning_rate * error * x, bias + learning_rate * error


def train(x, y, learning_rate, max_epochs):
    weights, bias, errors = np.zeros(x.shape[1]), 0.0, []
    while len(errors) < max_epochs and 0 not in errors:
        errors.append(0)
        for row, target in zip(x, y, strict=True):
            errors[-1] += int(int(row @ weights + bias > 0) != target)
            weights, bias = update(weights, bias, row, target, learning_rate)
    return weights, bias, errors


def sigmoid_unit(weights, bias, x):
    return 1 / (1 + np.exp(-x @ weights - bias))
