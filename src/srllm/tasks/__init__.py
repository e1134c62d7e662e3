"""What a task is: its sources, instruction, answers and metric."""
