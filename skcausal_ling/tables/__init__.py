"""Annotated tables, read as Excel, R or a person saved them, and written for them."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {"_read": ["TableWarning", "read_table"]},
    for_siblings={
        "_delimited": ["split_text"],
        "_write": ["FORMATS", "as_text", "backup_path", "set_cell", "table_format", "write_files"],
    },
)
