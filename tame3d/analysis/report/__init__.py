"""`report.html`: a run's result, and why each question went as it did."""
