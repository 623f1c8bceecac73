"""Each stored format's version, checksums and upgrades. No other module knows an older format."""
