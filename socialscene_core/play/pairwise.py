"""The method "pairwise", by Moreno and Poppe: whoever approaches or chases anyone is a tagger."""

import numpy as np

from socialscene_core.common.geometry import Floats
from socialscene_core.play.interactions import InteractionKind
from socialscene_core.play.roles import Role, RoleEstimate


def classify_pairwise(
    kinds: tuple[InteractionKind, ...], probabilities: Floats, threshold: float
) -> RoleEstimate:
    """Roles from one frame's (kind, actor, target) probabilities of interactions.

    Every player is a tagger or a runner, and `game_on` only says that there is a tagger.
    """
    is_by_tagger = [kind.role == Role.TAGGER for kind in kinds]
    pursuit_probability = probabilities[is_by_tagger].max(axis=0)
    tagger_probability = pursuit_probability.max(axis=1)
    is_tagger = tagger_probability > threshold
    return RoleEstimate(
        game_on=bool(is_tagger.any()),
        role=np.where(is_tagger, Role.TAGGER, Role.RUNNER),
        tagger_probability=tagger_probability,
        target=np.where(is_tagger, pursuit_probability.argmax(axis=1), -1),
    )
