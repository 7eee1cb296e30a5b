"""The Oxigraph store: vocabulary, commits, reads and checkpoints."""
