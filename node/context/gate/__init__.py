"""The gate, which decides whether a prompt is worth any memories at all, and which.

A search always has a best result, so its ranking cannot say when to be silent. The gate instead estimates,
for each of a few candidates, the chance that it would help:

1. `prompts.py` reads the prompt. It sets aside steering words, and keeps only the errors of a pasted log.
2. `candidates.py` finds the memories that are nearest to it, by words and by meaning.
3. `evidence.py` describes each in numbers that mean the same in a hive of 20 memories as in one of 100,000.
4. `choice.py` weighs the numbers, and keeps the memories whose chance is high enough.

`python -m tests.bench.fit_gate` fits the weights, and writes `weights.py` and `everyday.py`.
"""
