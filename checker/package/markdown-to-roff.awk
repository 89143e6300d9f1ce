# Usage: awk -v markdown=PAGE.md -f markdown-to-roff.awk TEMPLATE
# Prints the template of a manual, with the page in place of the line "%PAGE%".
# It knows headings, paragraphs, lists, tables, fenced code, `code`, **bold** and links.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/"/, "\\(dq", text)
    gsub(/~/, "\\(ti", text)
    return text
}

function prose(text,    parts, count, i, result) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        split(substr(text, RSTART + 1, RLENGTH - 2), parts, /\]\(/)
        text = substr(text, 1, RSTART - 1) parts[1] " (" parts[2] ")" substr(text, RSTART + RLENGTH)
    }
    count = split(text, parts, /\*\*/)
    for (i = 1; i <= count; i++)
        result = result (i == 1 ? "" : (bold = !bold) ? "\\fB" : "\\fR") parts[i]
    return result
}

# A span of code, or of bold text, may go on in the next line.
function marked_up(text,    parts, count, i, result) {
    count = split(escaped(text), parts, "`")
    for (i = 1; i <= count; i++) {
        if (i > 1)
            result = result ((in_span = !in_span) ? "\\fB" : "\\fR")
        result = result (in_span ? parts[i] : prose(parts[i]))
    }
    return "\\&" result
}

# A row is a tagged paragraph. Its last cell is the body, and the header is a row in italics.
function print_row(line, is_header,    cells, count, i, tag) {
    gsub(/\\\|/, "\001", line)
    count = split(line, cells, / *\| */) - 1
    for (i = 2; i <= count; i++) {
        gsub(/\001/, "|", cells[i])
        cells[i] = is_header ? "\\fI" escaped(cells[i]) "\\fR" : marked_up(cells[i])
        if (i < count)
            tag = tag (i == 2 ? cells[i] : " (" cells[i] ")")
    }
    print ".TP 24\n" tag "\n" cells[count]
}

function print_heading(line,    depth) {
    depth = index(line, " ") - 1
    line = substr(line, depth + 2)
    gsub(/`/, "", line)
    if (depth == 1)
        print ".SH DESCRIPTION"
    else if (depth == 2)
        print ".SH \"" escaped(line ~ /^\[/ ? "SECTION " line : toupper(line)) "\""
    else
        print ".SS \"" escaped(line) "\""
}

function convert(line,    starts_block) {
    starts_block = previous == ""
    previous = line
    if (line ~ /^```/) {
        print ((in_code = !in_code) ? ".IP \"\" 4\n.EX" : ".EE")
    } else if (in_code) {
        print "\\&" escaped(line)
    } else if (line ~ /^#+ /) {
        print_heading(line)
    } else if (line ~ /^\|/) {
        if (line !~ /^\|-/)
            print_row(line, starts_block)
    } else if (match(line, /^(-|[0-9]+\.) /)) {
        print ".IP " (line ~ /^-/ ? "\\(bu" : substr(line, 1, RLENGTH - 1)) " 4"
        print marked_up(substr(line, RLENGTH + 1))
    } else if (line != "") {
        sub(/^ +/, "", line)
        print (starts_block ? ".PP\n" : "") marked_up(line)
    }
}

$0 == "%PAGE%" {
    while ((status = (getline source <markdown)) > 0)
        convert(source)
    if (status < 0)
        exit 1
    next
}

{ print }
