"""The questions that can be asked. Each says which columns are set to what, over which rows, and
how the means are combined; `Targeter.estimate` does the rest."""
