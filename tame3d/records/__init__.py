"""What a run reads and writes: questions, trajectories, decisions, hashes."""
