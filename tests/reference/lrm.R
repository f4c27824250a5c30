# Writes lrm.csv, the reference values of tests/test_metrics.py:  Rscript tests/reference/lrm.R
suppressMessages(library(rms))

i <- 1:240
data <- data.frame(word_class = factor(i %% 6), length = (i * 7) %% 11, weight = 1 + i %% 4)
data$y <- as.integer((i * 37) %% 101 < 15 + 8 * (i %% 6) + 3 * data$length)

fits <- list(
  classes = lrm(y ~ word_class, data, eps = 1e-10),
  classes_and_length = lrm(y ~ word_class + length, data, eps = 1e-10),
  weighted = lrm(y ~ word_class + length, data[rep(i, data$weight), ], eps = 1e-10)
)
measures <- t(sapply(fits, function(fit) c(fit$stats[c("C", "Dxy", "Gamma", "R2")], AIC = AIC(fit))))
write.csv(measures, "tests/reference/lrm.csv", quote = FALSE)
