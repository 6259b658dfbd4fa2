"""The workbench's server: its pages, and the actions that they post."""
