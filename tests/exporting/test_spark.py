import sys

import pandas as pd
import pytest

from bertmasker_plugin.commands import main
from tests.helpers import DEV, ROOT, read_rows, run, succeeded, write_rows

COLUMNS = ["status", "label", "probability", "unsure", "domain_words", "deciding_words"]


@pytest.mark.spark
def test_the_example_gives_the_rows_of_predict_on_two_workers(student, tmp_path):
    rows = [{"text": row["text"], "domain": row["domain"]} for row in read_rows(DEV)]
    rows = [own | {"id": n} for n, own in enumerate([*rows, {"text": None}, {"text": "A tent"}])]
    (tmp_path / "in").mkdir()
    for part in (0, 1):
        pd.DataFrame(rows[part::2]).to_parquet(tmp_path / f"in/{part}.parquet")
    local = {
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    example = [sys.executable, ROOT / "examples/spark.py", student, tmp_path / "in"]
    succeeded(run(*example, tmp_path / "out", env=local, cwd=tmp_path))
    assert len(list(tmp_path.glob("out/part-*.parquet"))) == 2
    found = pd.read_parquet(tmp_path / "out").sort_values("id").astype(object)

    source, target = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    assert main(["predict", str(student), str(source), "-o", str(target)]) == 0
    for ours, (_, theirs) in zip(read_rows(target), found.iterrows(), strict=True):
        for name in COLUMNS:
            expected = ", ".join(ours[name]) if name.endswith("words") else ours[name]
            value = theirs[f"predicted_{name}"]
            assert (None if pd.isna(value) else value) == expected
