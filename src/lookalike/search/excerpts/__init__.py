"""Finding the stored video or sound that an example is cut from. `locate` uses it too."""
