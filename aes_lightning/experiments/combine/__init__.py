"""The verb `combine`: one scorer from several runs."""
