"""A small convolution or pooling, window by window: one map of one sample, forward and back."""

from nn.show.window_view.sliding import find_sliding
from nn.show.window_view.story import WindowStory

__all__ = ["WindowStory", "find_sliding"]
