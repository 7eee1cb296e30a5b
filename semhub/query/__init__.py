"""SQL, Optic and SPARQL: check, compile, run."""
