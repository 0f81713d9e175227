"""Backward passes against finite differences."""

import numpy as np
import pytest


def random_values(specs):
    draw = np.random.default_rng(0)
    return {name: draw.normal(0, 0.4, spec.shape).astype("f") for name, spec in specs.items()}


def assert_gradients(learner, values, loss_at, step, tolerance):
    draw = np.random.default_rng(1)
    for name in values:
        gradient = learner.gradients.read(learner.parameters[name])
        direction = step * gradient / np.abs(gradient).max() * draw.random(gradient.shape)
        up, down = (loss_at(values | {name: values[name] + sign * direction}) for sign in (1, -1))
        assert (up - down) / 2 == pytest.approx(np.sum(gradient * direction), rel=tolerance), name
