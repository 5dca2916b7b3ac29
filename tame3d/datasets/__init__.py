"""Sources of questions: users' files, score files, generated rooms and SQA3D."""
