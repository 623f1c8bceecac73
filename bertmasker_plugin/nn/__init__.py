"""The method in plain torch. `network.py` reads in the order of the paper."""
