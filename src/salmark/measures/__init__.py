"""Arrays to numbers: protocols, kernels, formulas and the registry. Nothing here touches a file."""
