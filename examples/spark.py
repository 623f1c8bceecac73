"""An export under Spark: spark-submit examples/spark.py EXPORT REVIEWS.parquet OUT.parquet

The reviews have a column `text`, and perhaps `domain`. Every worker needs this package, and the
export at the same path.
"""

import os
import sys
from collections.abc import Iterator

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

import bertmasker_plugin

ADDED_COLUMNS = {
    "status": "string",
    "label": "string",
    "probability": "double",
    "unsure": "boolean",
    "domain_words": "string",
    "deciding_words": "string",
}


def predicted(reviews: DataFrame, export: str) -> DataFrame:
    """Returns the reviews with the predictions of the export in the folder `export`."""

    def predict(tables: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        # Spark gives each task one core.
        os.environ["OMP_NUM_THREADS"] = "1"
        model = bertmasker_plugin.load(export)
        for table in tables:
            predictions = model.predict_table(table["text"], table.get("domain"))
            yield table.join(predictions[list(ADDED_COLUMNS)].add_prefix("predicted_"))

    added = StructType.fromDDL(
        ", ".join(f"predicted_{n} {kind}" for n, kind in ADDED_COLUMNS.items())
    )
    return reviews.mapInPandas(predict, StructType([*reviews.schema, *added]))


if __name__ == "__main__":
    export, source, target = sys.argv[1:]
    spark = SparkSession.builder.getOrCreate()
    predicted(spark.read.parquet(source), export).write.parquet(target)
