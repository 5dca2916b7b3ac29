"""Reading English: tokens, spelling, numbers and lengths, and the vocabulary."""
