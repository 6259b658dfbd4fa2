"""What the numbers come to: the criteria, and the words that open the report."""
