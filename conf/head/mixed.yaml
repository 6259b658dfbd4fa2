name: mixed
