"""SPARQL queries, run on a checkpoint in worker processes that can be killed."""
