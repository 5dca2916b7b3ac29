"""From scores to decisions: temperatures, fusion, thresholds, the shift alarm."""
