"""Layers of tensors. Names, arguments, defaults and the layout of weights are PyTorch's."""
