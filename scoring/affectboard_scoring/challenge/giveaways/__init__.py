"""Find test items whose ids, order, file names or tags plainly give their labels away."""

from .search import refuse_giveaways

__all__ = ["refuse_giveaways"]
