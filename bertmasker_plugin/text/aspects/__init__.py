"""What a review talks about, and what it says of each thing."""
