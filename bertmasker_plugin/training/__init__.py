"""What plugs into AllenNLP's trainer and its `train` command."""
