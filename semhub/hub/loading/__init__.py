"""Records that come and go with no flow."""

from semhub.hub.loading.loading import Loading

__all__ = ["Loading"]
