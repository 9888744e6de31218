"""The method that every benchmark shares: one process, warm, best of three, answers compared."""

import math
import time

import numpy as np

RATIO_CAP = 100


def best_of_three(run, patience=5.0):
    """Seconds and the answer. A run slower than `patience` is not repeated."""
    best = math.inf
    for _ in range(3):
        start = time.perf_counter()
        answer = run()
        best = min(best, time.perf_counter() - start)
        if best > patience:
            break
    return best, answer


def timed_sql(con, query):
    con.execute(query).fetchnumpy()
    return best_of_three(lambda: con.execute(query).fetchnumpy())


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title, *names):
    print(f"\n### {title}\n")
    print_row(*names)
    print_row(*["---"] * len(names))


def milliseconds(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.1f}"


def print_summary(ratios):
    mean = math.exp(sum(math.log(min(ratio, RATIO_CAP)) for ratio in ratios) / len(ratios))
    print(f"\nGeometric mean {mean:.1f}×, worst {min(ratios):.1f}×.")


def compare(ours, theirs, label, tolerance=1e-7):
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=f"{label}: the answers differ")
