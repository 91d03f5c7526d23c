"""The built-in models, each in the module that bears its name, and the helpers that they share.

A model's `saliency(rgb)` takes a C-ordered H×W×3 uint8 photo. It returns a float32 map in 0..1 at the
size that the model works at, all zeros when nothing stands out.
"""
