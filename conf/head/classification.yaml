name: classification
