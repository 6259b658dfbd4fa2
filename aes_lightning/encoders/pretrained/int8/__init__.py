"""A BERT or RoBERTa run on ONNX Runtime, with its matrix products in 8-bit integers."""
