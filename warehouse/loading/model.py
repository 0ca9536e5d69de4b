"""Load a floor model that another warehouse saved."""

from duckdb import DuckDBPyConnection

from warehouse.loading.options import LoadOptions, Source
from warehouse.model_file import read_model
from warehouse.schema import insert_row


def load_model(con: DuckDBPyConnection, source: Source, options: LoadOptions) -> None:
    for with_height, definition in read_model(source.path).items():
        row = {"source_id": source.source_id, "with_height": with_height, "definition": definition}
        insert_row(con, "loaded_models", row)
    source.row_count = 1
