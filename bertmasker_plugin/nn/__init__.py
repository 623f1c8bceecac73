"""The paper's equations in plain torch; start at `network.py`. Our additions lie in the folders."""
