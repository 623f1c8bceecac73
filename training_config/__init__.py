"""The training configs, shipped as `bertmasker_plugin.training_config`."""
