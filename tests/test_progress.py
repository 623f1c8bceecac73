from bertmasker_plugin.progress import Progress


def test_a_log_gets_whole_lines_and_a_short_job_only_its_last(capsys):
    progress = Progress("Rows", 3000, done=1000)
    for _ in range(4):
        progress.advance(500)
    line, end = capsys.readouterr().err.split("\n")
    assert (line[:-5], end) == ("Rows: 3,000 of 3,000, took ", "")
