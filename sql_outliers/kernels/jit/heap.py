"""A max-heap of floats in a slice of an array."""

from ..arrays import Floats
from .compiled import helper


@helper
def replace_largest(heap: Floats, start: int, size: int, value: float) -> None:
    """Put `value` in place of the heap's top, and restore its order."""
    node = 0
    while 2 * node + 1 < size:
        child = 2 * node + 1
        child += heap[start + min(child + 1, size - 1)] > heap[start + child]
        if heap[start + child] <= value:
            break
        heap[start + node] = heap[start + child]
        node = child
    heap[start + node] = value


@helper
def sort_heap(heap: Floats, size: int) -> None:
    """Put a heap at the start of its array in ascending order."""
    for last in range(size - 1, 0, -1):
        largest = heap[0]
        replace_largest(heap, 0, last, heap[last])
        heap[last] = largest
