"""A project folder, read into typed configuration."""
