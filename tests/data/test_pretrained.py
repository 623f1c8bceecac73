import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from bertmasker_plugin.data.pretrained import fetch_architecture, fetch_tokenizer
from tests.helpers import MINILM, run, succeeded


class RefusingProxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.refused += 1
        self.send_error(403)


def test_behind_a_proxy_a_cached_encoder_loads_and_another_is_named():
    fetch_architecture(MINILM), fetch_tokenizer(MINILM)
    code = """
import sys
from huggingface_hub import constants
from bertmasker_plugin.data.pretrained import fetch_tokenizer
from bertmasker_plugin.errors import InputError
print(fetch_tokenizer(sys.argv[1])["mask_id"], constants.HF_HUB_DISABLE_TELEMETRY)
try:
    fetch_tokenizer("nobody/nothing")
except InputError as error:
    print(error)
"""
    with HTTPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        proxy.refused = 0
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_port}"
        env = {"https_proxy": address, "HTTPS_PROXY": address, "no_proxy": "", "NO_PROXY": ""}
        printed = succeeded(run(sys.executable, "-c", code, MINILM, env=env)).stdout
        proxy.shutdown()
    assert proxy.refused > 0
    assert printed.startswith("103 True\nThe encoder nobody/nothing cannot be loaded")
