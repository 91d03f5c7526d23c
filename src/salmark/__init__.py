"""Score saliency models against what people mark or look at."""
