"""Ways of asking a model about a task's rows: the strategies that ``eval.prompting`` names."""
