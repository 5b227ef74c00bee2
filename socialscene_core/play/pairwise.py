"""Moreno and Poppe's role rule: whoever approaches or chases anyone is a tagger."""

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.play.interactions import Kind
from socialscene_core.play.roles import Role, RoleEstimate


def judge_pairwise(
    kinds: tuple[Kind, ...], probabilities: Floats, threshold: float
) -> RoleEstimate:
    """Roles from one frame's (kind, actor, target) probabilities. It has no "no game"."""
    pursuit = probabilities[[kind.role == Role.TAGGER for kind in kinds]].max(axis=0)
    probability = pursuit.max(axis=1)
    tagger = probability > threshold
    return RoleEstimate(
        game_on=bool(tagger.any()),
        role=np.where(tagger, Role.TAGGER, Role.RUNNER),
        tagger_probability=probability,
        target=np.where(tagger, pursuit.argmax(axis=1), -1),
    )
