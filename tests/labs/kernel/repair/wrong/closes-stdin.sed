# fails: keeps the standard streams
s/close_range, 3, ~0U, 0) != 0/close_range, 3, ~0U, 0) || close(0)/
