"""A reader for each format of table. `io.tables` chooses among them."""
