"""Finding one very object by its keypoints, with geometric verification."""
