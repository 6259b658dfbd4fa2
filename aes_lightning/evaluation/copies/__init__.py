"""Essays that share passages, and the page that shows them side by side."""
