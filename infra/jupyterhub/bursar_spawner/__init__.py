"""Runs JupyterHub's notebook servers as Bursar jobs."""

from .hook import budget_hook
from .spawner import BursarSpawner

__all__ = ["BursarSpawner", "budget_hook"]
