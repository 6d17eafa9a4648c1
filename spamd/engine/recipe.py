"""The settings that shape the site's tables, and the summary that is published with them."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from spamd.features import views
from spamd.models.blending import Expert, fit_experts
from spamd.settings import ModelSpec, Settings


class Recipe(NamedTuple):
    """Tables made by another recipe have to be rebuilt."""

    features: int
    models: tuple[ModelSpec, ...]
    ham_model: str
    combine: str

    @classmethod
    def of(cls, settings: Settings) -> "Recipe":
        return cls(views.VERSION, settings.models, settings.ham_model, settings.combine)

    @property
    def is_textbook(self) -> bool:
        """A single count model is neither stacked nor normalised."""
        return len(self.models) == 1 and self.models[0].fit == "counts"

    def fit_experts(self, samples: bytes, last: Sequence[Expert] = ()) -> list[Expert]:
        # Characters tell more than words, the header is harder to pad than the body, and counts
        # add little to weights trained on errors.
        trust = [
            (spec.fit == "errors") * (1 + (spec.unit == "char") + (spec.zone == "header"))
            for spec in self.models
        ]
        return fit_experts(self.combine, trust, samples, last)


class Summary(NamedTuple):
    """All that a score needs besides the tables."""

    recipe: Recipe
    lessons: list[int]  # counted: ham, spam
    experts: list[Expert]
    generation: int  # rises with each commit
    stamp: str  # random, so that a table whose commit failed cannot pass for a later one

    @classmethod
    def empty(cls, recipe: Recipe, generation: int) -> "Summary":
        return cls(recipe, [0, 0], recipe.fit_experts(b""), generation, "")

    def renewed(self, generation: int) -> "Summary":
        """The same, for the commit that follows this generation."""
        return self._replace(generation=generation + 1, stamp=os.urandom(8).hex())

    def to_json(self) -> str:
        recipe = (
            self.recipe._replace(models=()),
            [list(vars(spec).values()) for spec in self.recipe.models],
        )
        return json.dumps([*recipe, *self[1:]])

    @classmethod
    def from_json(cls, text: str) -> "Summary":
        recipe, models, lessons, experts, generation, stamp = json.loads(text)
        specs = tuple(ModelSpec(*values) for values in models)
        experts = [Expert(*values) for values in experts]
        return cls(Recipe(*recipe)._replace(models=specs), lessons, experts, generation, stamp)
