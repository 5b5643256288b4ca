"""Train and apply any scorer: samples, splits by participant, out-of-fold scores and batches."""
