name: table
path: null  # a table of essays; or a document, a folder or a ZIP
more_paths: null  # a list of further paths
grades: null  # a gradebook that has the scores, matched to the essays by id or name
rubric: null  # a rubric's file, whose criteria are the traits, found among the columns by name
task: null  # a file of what the students were asked
sources: null  # a file of what they read, or a list; what they copy from it earns nothing
labels: null  # the grades, lowest first, such as [F,D,C,B,A]; null for numbers, letters and CEFR
zeros: null  # a quiz's 0 / 4 are scores, or ungraded; null asks if there are several
sheet: null  # of an XLSX file; null for the only one that holds essays

# Columns. For these three, null takes the only one that can be meant.
text: null
score: null  # one column, or a list of traits with the main score first
id: null
# These are used only when they are named.
prompt: null
student: null  # one student's essays stay in one part of the split
split: null  # train, dev or test; or test_NAME for a further test set
rater1: null  # the first rater's main score, where the score was made from both raters'
rater2: null  # a second rater's main score
groups: null  # one column, or a list
model_answer: null  # model answers or marking points; each prompt then gets a scorer of its own

# Each is one number, or a list with one for each score column; null is inferred.
scale:
  low: null
  high: null
  step: null
scales: null  # where prompts' scales differ: inferred, or each one's, as in {a: {low: 1, high: 6}, b: {low: 0, high: 3}}
