"""What files and their sidecars say about them."""
