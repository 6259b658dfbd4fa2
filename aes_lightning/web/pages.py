"""The grader's page, and that of its API. Neither changes while it runs."""

from dataclasses import asdict
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from aes_lightning.scale import Trait
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.flags import REASONS
from aes_lightning.web import limits

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def grader_page(scorer: AnyScorer) -> str:
    prompts = scorer.prompts if scorer.needs_prompt else scorer.prompts[:1]
    traits = [[prompt, list(map(_about_trait, scorer.traits_of(prompt)))] for prompt in prompts]
    about = {
        "traits": traits,
        "coverage": scorer.coverage,
        "reasons": REASONS,
        "mostMegabytes": limits.MAX_BODY_MB,
    }
    choices = prompts if scorer.needs_prompt else []
    return _TEMPLATES.get_template("grader.html").render(
        about=about, prompts=choices, limits=limits
    )


def _about_trait(trait: Trait) -> dict[str, Any]:
    return {"name": trait.name, **asdict(trait.scale), "labels": trait.labels}


def api_page(openapi: dict[str, Any]) -> str:
    """FastAPI's own page would load its scripts from another site."""
    return _TEMPLATES.get_template("api.html").render(api=openapi, reasons=REASONS)
