"""Runs transformer models on the CPU, without PyTorch."""
