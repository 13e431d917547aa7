"""A message in PHP: writing its classes, and checking one that was written by hand."""
