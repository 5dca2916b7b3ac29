"""`task=probe`: check a model server in a few requests before paying for a run."""
