"""``skcausal-ling agreement``: a checked table against the automatic coding."""

from argparse import Namespace

from skcausal_ling.commands._console import Console
from skcausal_ling.commands._extract import at_commas
from skcausal_ling.commands._outputs import Outputs
from skcausal_ling.study import agreement


def run(args: Namespace, console: Console) -> None:
    outputs = Outputs(args, console)
    figures = agreement(args.table, args.automatic, columns=at_commas(args.columns) or None)
    outputs.add_table(figures, outputs.tables)
    outputs.write()
    is_search = figures["column"] == "row_id"
    for row in figures[is_search].itertuples():
        console.say(
            f"You kept {row.n_rows - row.n_different:,} of {row.n_rows:,} rows: a precision of "
            f"{row.accuracy:.2f} (95% interval {row.ci_low:.2f} to {row.ci_high:.2f})."
        )
    console.table(figures[~is_search])
    if not args.columns:
        console.heading("A column that you did not check agrees fully. Name yours with --columns.")
