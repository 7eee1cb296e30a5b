"""Mastering as Smart Mastering offers it: by URI, with options that each call names."""

from semhub.hub.named_options.named_mastering import NamedMastering

__all__ = ["NamedMastering"]
