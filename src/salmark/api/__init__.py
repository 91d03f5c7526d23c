"""The functions and classes that `salmark` exports: arguments in, `Results` out."""
