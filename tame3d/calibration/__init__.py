"""From trajectories to decisions: temperatures, fusion, thresholds, the shift alarm."""
