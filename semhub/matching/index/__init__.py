"""The match index: features, blocking keys and links, kept so that a change costs only what it touches."""

from semhub.matching.index.index import IndexChange, MatchIndex

__all__ = ["IndexChange", "MatchIndex"]
