# fails: goes on serving after a refusal
s/snprintf(line, LINE_SIZE, "refused")/exit(0)/
