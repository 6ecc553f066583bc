# Turns the option lines of a program's --help into the entries of a man page.
/^ +-/ {
    sub(/^ +/, "")
    split($0, parts, /  +/)
    gsub(/-/, "\\-", parts[1])
    printf ".TP\n.B %s\n%s\n", parts[1], parts[2]
}
