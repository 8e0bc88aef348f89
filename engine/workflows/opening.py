"""The workspace, for the web layer, which may hold one but not reach into the store."""

from engine.store.workspace import Workspace

__all__ = ["Workspace"]
