"""The Gaussian blur, in pixels, with which each data set makes its densities."""

CAT2000 = 40.0
COCO_FREEVIEW = 30.0
DHF1K = 12.74
MIT = 24.0
OSIE = 24.0
SALICON = 19.0
