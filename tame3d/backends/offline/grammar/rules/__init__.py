"""The rules of the grammar. Each drafts a program for one kind of question, or returns None."""
