"""Mastering as Smart Mastering offers it: by URI, with options that each call names."""
