"""The formats of a diff, apart from what writes them so that `--help` imports no Polars."""

DIFF_FORMATS = ("text", "csv", "json", "jsonl", "parquet", "xlsx")
