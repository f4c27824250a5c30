# Writes columns.rds: a data frame with each kind of column that R users save.
x <- c(2, 4, 4, 9, 11)
d <- data.frame(cx = factor(c("PD", "DO", NA, "DO", "PD"), c("PD", "DO")))
d$z <- scale(x)
d$p <- poly(x, 2)
d$gap <- addNA(factor(c("b", NA, "a", "b", NA)))
d$rank <- ordered(c("low", "high", "low", "low", "high"), c("low", "high"))
d$day <- as.Date("1999-12-30") + c(0, 1, NA, 3, 4)
d$whole_day <- structure(c(0L, 1L, NA, 3L, 4L), class = c("IDate", "Date"))
d$moment <- as.POSIXct("2020-07-01 12:00", tz = "Europe/Brussels") + 0:4
d$pause <- as.difftime(c(1.5, 2, NA, 1, 1), units = "mins")
d$clock <- structure(c(60, 61, 62, 63, 64), units = "secs", class = c("hms", "difftime"))
labelled <- function(x, labels, ...) {
  structure(x, labels = labels, ..., class = c("haven_labelled", "vctrs_vctr", typeof(x)))
}
d$access <- labelled(c(2, 1, 9, 2, NA), c(old = 1, new = 2, refused = 9), na_values = 9)
d$rating <- labelled(1:5, c(bad = 1L, good = 5L))
d$sex <- labelled(c("f", "m", "f", NA, "m"), c(female = "f", male = "m"))
d$count <- c(1L, NA, 3L, 4L, 5L)
d$seen <- c(TRUE, NA, FALSE, TRUE, TRUE)
d$word <- I(c("één", NA, "b", "b", "c"))
d$tokens <- list("a", c("b", "c"), "d", "e", character())
d$named <- structure(c(a = 1.5, b = 2, c = 3, d = 4, e = 5))
saveRDS(d, "columns.rds")
