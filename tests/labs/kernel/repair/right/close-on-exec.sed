s/~0U, 0)/~0U, 4 \/* CLOSE_RANGE_CLOEXEC *\/)/
