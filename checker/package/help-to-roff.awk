# Turns the output of `agentguard COMMAND --help` into a subsection of the manual.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/"/, "\\(dq", text)
    gsub(/~/, "\\(ti", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

# Indented lines are examples or tables, and keep their shape.
function keep_shape(wanted) {
    if (wanted != keeping)
        print wanted ? ".EX" : ".EE"
    keeping = wanted
}

sub(/^Usage: agentguard /, "") {
    sub(/ +$/, "")
    print ".SS \"" escaped($0) "\""
    getline
    next
}

/^Options:/ {
    keep_shape(0)
    in_options = 1
    next
}

in_options {
    match($0, /--[^ ]+ [^ ]*/)
    names = substr($0, 1, RSTART + RLENGTH - 1)
    help = substr($0, RSTART + RLENGTH)
    gsub(/^ +| +$/, "", names)
    sub(/^ +/, "", help)
    if (names !~ /--help$/)
        print ".TP\n\\fB" escaped(names) "\\fR\n" escaped(help)
    next
}

/^$/ {
    keep_shape(0)
    paragraph_ended = 1
    next
}

{
    if (paragraph_ended)
        print ".PP"
    paragraph_ended = 0
    keep_shape($0 ~ /^ /)
    print escaped($0)
}
