"""The verb `table`: from run folders and results of record to models by prompts."""
