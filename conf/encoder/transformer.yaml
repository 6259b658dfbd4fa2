name: transformer
model: sentence-transformers/all-MiniLM-L6-v2  # a name on the Hugging Face Hub, or a folder
revision: null  # a branch, tag or commit on the Hub; null for a preset's pinned one, or else the latest
layers: null  # how many of the lowest layers to use; null for all
window: 512  # tokens read at a time; a longer essay is read in several windows
