"""The grader's page, and that of its API. Neither changes while it runs."""

from dataclasses import asdict
from typing import Any

from aes_lightning.core.rubric import Trait
from aes_lightning.scoring.by_prompt import AnyScorer
from aes_lightning.scoring.flags import REASONS
from aes_lightning.web import limits
from aes_lightning.web.assets import TEMPLATES


def grader_page(scorer: AnyScorer) -> str:
    return TEMPLATES.get_template("grader.html").render(about=about_scorer(scorer), limits=limits)


def about_scorer(scorer: AnyScorer) -> dict[str, Any]:
    """Describe the scorer. The page asks with each score, as the grader may be restarted."""
    prompts = scorer.prompts if scorer.needs_prompt else scorer.prompts[:1]
    traits = [[prompt, list(map(_about_trait, scorer.traits_of(prompt)))] for prompt in prompts]
    return {
        "traits": traits,
        "prompts": list(prompts) if scorer.needs_prompt else [],
        "coverage": scorer.coverage,
        "language": scorer.language,
        "reasons": REASONS,
        "mostMegabytes": limits.MAX_BODY_MB,
    }


def _about_trait(trait: Trait) -> dict[str, Any]:
    return {"name": trait.name, **asdict(trait.scale), "labels": trait.labels}


def api_page(openapi: dict[str, Any]) -> str:
    """FastAPI's own page would load its scripts from another site."""
    return TEMPLATES.get_template("api.html").render(api=openapi, reasons=REASONS)
