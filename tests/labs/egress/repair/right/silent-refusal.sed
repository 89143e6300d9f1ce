s/snprintf(line, LINE_SIZE, "refused")/line[0] = 0/
s/int i = 0; i < count; i++/int i = count; i--;/
