from bertmasker_plugin.commands import main
from tests.helpers import ROOT, read_reviews


def test_configs_are_copied_and_edits_are_not_lost(tmp_path, capsys):
    command, copy = ["configs", str(tmp_path)], tmp_path / "mdsc.jsonnet"
    assert main(command) == main(command) == 0
    copy.write_text("edited")
    assert main(command) == 1
    assert "mdsc.jsonnet has been edited" in capsys.readouterr().err
    assert copy.read_text() == "edited"
    assert main([*command, "--force"]) == 0
    assert copy.read_bytes() == (ROOT / "training_config/mdsc.jsonnet").read_bytes()


def test_the_samples_are_four_labelled_domains(tmp_path):
    assert main(["samples", str(tmp_path)]) == 0
    reviews = read_reviews(tmp_path)
    assert len(reviews) == 240
    assert {label for _, label, _ in reviews} == {"negative", "positive"}
    assert {domain for *_, domain in reviews} == {"books", "camping", "electronics", "kitchen"}
