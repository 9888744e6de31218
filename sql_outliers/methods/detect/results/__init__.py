"""What detect, problems, rules and profile return, made from a model and its findings."""
