from .curves import regret
from .finals import final
from .grids import panels
from .means import preferences, set_means
from .proof import indices
from .scalings import scaling

__all__ = ["final", "indices", "panels", "preferences", "regret", "scaling", "set_means"]
