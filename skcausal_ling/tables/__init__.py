"""Annotated tables, read as Excel, R or a person saved them."""

from skcausal_ling.tables._read import TableWarning, read_table

__all__ = ["TableWarning", "read_table"]
