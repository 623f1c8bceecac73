import time

from bertmasker_plugin import terminal
from bertmasker_plugin.progress import Progress


def test_a_log_gets_whole_lines_and_a_short_job_only_its_last(capsys):
    progress = Progress("Rows", 3000, done=1000)
    for _ in range(4):
        progress.advance(500)
    line, end = capsys.readouterr().err.split("\n")
    assert (line[:-5], end) == ("Rows: 3,000 of 3,000, took ", "")


def test_a_silent_step_gives_signs_of_life(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_SILENT_SECONDS", 0.01)
    said = ""
    with terminal.signs_of_life():
        for _ in range(3000):
            if said := capsys.readouterr().err:
                break
            time.sleep(0.01)
    assert said.startswith("Working, 0:")
