"""Stopping a training run as Ctrl-C would."""

import signal

from pytreerae.training import loop


def interrupt_at(monkeypatch, step, title=""):
    rate_scale = loop._Training._rate_scale

    def with_signal(training, number):
        if (number, training._run.title) == (step, title):
            signal.raise_signal(signal.SIGINT)
        return rate_scale(training, number)

    monkeypatch.setattr(loop._Training, "_rate_scale", with_signal)
