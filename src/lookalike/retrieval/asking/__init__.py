"""What a query is made of: its parts, and the files that it gives as examples."""
