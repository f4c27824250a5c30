"""What each column of a table is, decided once for every estimator and command."""

from skcausal_ling._lazy import lazy_exports

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {},
    for_siblings={
        "_assign": ["assign_roles"],
        "_frames": ["as_frame", "as_labels", "as_list", "check_weights", "require_columns"],
        "_groups": ["group_codes"],
        "_names": ["is_id_name", "names_counter"],
        "_occurrences": ["bookkeeping_columns", "phrase_slots"],
        "_quantities": ["as_numbers", "format_value", "is_quantity", "parse_times"],
        "_roles": ["Flag", "Roles"],
    },
)
