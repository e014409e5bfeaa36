"""Local video descriptors, and the vocabularies that turn them into vectors."""
