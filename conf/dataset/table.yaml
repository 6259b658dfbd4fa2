name: table
path: null  # a CSV, TSV, XLSX or JSONL file
sheet: null  # of an XLSX file; null for the only one that holds essays

# Columns. For these three, null takes the only one that can be meant.
text: null
score: null  # one column, or a list of traits with the main score first
id: null
# These are used only when they are named.
prompt: null
student: null  # one student's essays stay in one part of the split
split: null  # train, dev or test
rater2: null  # a second rater's main score
groups: null  # one column, or a list

# Each is one number, or a list with one for each score column; null is inferred.
scale:
  low: null
  high: null
  step: null
