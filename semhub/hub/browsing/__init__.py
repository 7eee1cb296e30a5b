"""Pages, counts and facets of entities."""

from semhub.hub.browsing.browsing import Browsing

__all__ = ["Browsing"]
