"""Print what R's tmle makes of ``test_reference.nuisances()``, for R_TMLE in that file.

python -m tests.effects.make_r_reference
"""

import subprocess

from tests.benchmarks.harness import rscript
from tests.effects.test_reference import nuisances

SCRIPT = """
suppressMessages(library(tmle)); d <- read.csv(file("stdin"))
for (weighted in c(TRUE, FALSE)) {
  fit <- tmle(d$y, d$a, d["z"], Q = cbind(d$q0, d$q1), g1W = d$g1, family = "binomial",
              gbound = 1e-9, alpha = 1 - 1e-9, target.gwt = weighted)$estimates$ATE
  cat(sprintf("tmle %s, target.gwt = %s: %.10f, %.10f\\n", packageVersion("tmle"), weighted,
              fit$psi, sqrt(fit$var.psi)))
}
"""

if __name__ == "__main__":
    subprocess.run([rscript(), "-e", SCRIPT], input=nuisances().to_csv(), text=True, check=True)
