"""The options that put a prompt before what a pretrained encoder reads."""

from __future__ import annotations

import click

import pytreerae as rae
from pytreerae import api
from pytreerae.cli import options

prompt_options = options.together(
    click.option(
        "--prompt", metavar="TEXT", help="What a pretrained encoder reads before each text."
    ),
    click.option("--prompt-name", metavar="NAME", help="One of its own prompts; see `info`."),
)


def prompted(model: api.Embedder, prompt: str | None, prompt_name: str | None) -> api.Embedder:
    """The model as those options would have it."""
    if prompt is None and prompt_name is None:
        return model
    if not isinstance(model, rae.PretrainedEncoder):
        raise rae.UsageError("only a pretrained encoder takes --prompt or --prompt-name")
    return model.with_prompt(prompt, prompt_name=prompt_name)
