"""Speed and accuracy on real data. Run each as `python -m benchmarks.NAME [DATA]`, with nothing else running."""
