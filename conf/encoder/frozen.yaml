name: frozen
model: distilbert/distilroberta-base  # a name on the Hugging Face Hub, or a folder
revision: null  # a branch, tag or commit on the Hub; null for a preset's pinned one, or else the latest
layers: 4  # how many of the lowest layers to use; null for all
window: 256  # tokens read at a time; a longer essay is read in several windows
weight: 1.2  # the length of a typical essay's vector; an n-gram vector's is 1
by_length: true  # essays of different lengths get different weights
copy_in: false  # true puts the model itself in the scorer, which then needs no Hub
precision: int8  # on the CPU; or fp32, which is slower there, and uses a GPU if there is one
detector: null  # the spread of a column for the rate of errors; only for English, with this model and layers
multilingual:  # for essays that are not in English, unless a command names a model or revision
  replaces: distilbert/distilroberta-base
  model: FacebookAI/xlm-roberta-base
  layers: 7
