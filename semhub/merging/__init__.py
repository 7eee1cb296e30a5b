"""Clusters to golden records."""
