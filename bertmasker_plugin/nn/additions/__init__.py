"""What we add to the paper's network, apart from the fitted gates."""
