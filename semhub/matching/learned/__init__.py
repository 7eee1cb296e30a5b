"""Runs a learned model: cleans and sketches values, grades pairs, and adds up their points."""
