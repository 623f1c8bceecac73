"""Turns off the usage reports of the libraries that we use, unless the user has asked for them."""

import os
import sys

_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def switch_off_telemetry() -> None:
    """Call it before importing onnxruntime, which reads its switch as it loads."""
    for name in _SWITCHES:
        os.environ.setdefault(name, "1")
    # AllenNLP imports the hub's client before any plugin.
    constants = sys.modules.get("huggingface_hub.constants")
    if constants and os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1":
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
