"""Reads, checks and saves a project's configuration. The files stay the one source."""

from semhub.hub.configuration.configuration import Configuration

__all__ = ["Configuration"]
