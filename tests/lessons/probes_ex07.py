"""Code that the Boston checks run in the worker."""


def weights_digest(model):
    """Comparable with the `first_weights` of a training run."""
    from nncourse.worker.training import recorder

    return recorder.digest(model)
