"""Runs of flows, and their jobs."""

from semhub.hub.flows.flows import Flows

__all__ = ["Flows"]
