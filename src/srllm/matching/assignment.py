"""The cheapest assignment of a table's rows to its columns, without the half second that importing SciPy's takes."""

import math
import sys
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

#: Gives the rows that have a column, in order, and their columns.
Assign: TypeAlias = Callable[[NDArray[np.float64]], tuple[NDArray[np.intp], NDArray[np.intp]]]
#: Up to here, even a hundred rounds in Python take less time than the import.
_FEW_CELLS = 3_000


def assigner(cells: int) -> Assign:
    """The quicker of two equal functions, for tables with so many cells in all."""
    if cells <= _FEW_CELLS and "scipy.optimize" not in sys.modules:
        return assign
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


def assign(costs: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """By shortest augmenting paths (Crouse 2016). It settles ties as SciPy does, so either gives the same mapping."""
    height, width = costs.shape
    if height > width:
        columns, rows = assign(costs.T)
        return np.sort(rows), columns[rows.argsort()]
    table = costs.tolist()
    row_prices, prices = [0.0] * height, [0.0] * width
    column_of, row_of = [-1] * height, [-1] * width
    for start in range(height):
        distances, before = [math.inf] * width, [-1] * width
        unseen, seen = list(reversed(range(width))), []
        row, reached = start, 0.0
        while row >= 0:
            nearest, least = 0, math.inf
            for at, column in enumerate(unseen):
                distance = reached + table[row][column] - row_prices[row] - prices[column]
                if distance < distances[column]:
                    distances[column], before[column] = distance, row
                if distances[column] < least or (distances[column] == least and row_of[column] < 0):
                    nearest, least = at, distances[column]
            seen.append(unseen[nearest])
            unseen[nearest] = unseen[-1]
            unseen.pop()
            row, reached = row_of[seen[-1]], least
        row_prices[start] += reached
        for column in seen[:-1]:
            row_prices[row_of[column]] += reached - distances[column]
            prices[column] -= reached - distances[column]
        column = seen[-1]
        while column >= 0:
            row_of[column] = row = before[column]
            column_of[row], column = column, column_of[row]
    return np.arange(height), np.array(column_of, np.intp)
