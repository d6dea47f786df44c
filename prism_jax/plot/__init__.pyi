from .curves import regret
from .finals import final
from .means import preferences, set_means
from .proof import indices
from .scalings import scaling

__all__ = ["final", "indices", "preferences", "regret", "scaling", "set_means"]
