# Turns the option lines of a program's --help into the entries of a man page.
/^ +-/ {
    sub(/^ +/, "")
    split($0, parts, /  +/)
    gsub(/-/, "\\-", parts[1])
    printf ".TP\n.B %s\n%s\n", parts[1], parts[2]
    in_option = 1
    next
}
in_option && sub(/^        +/, "") { print; next }
{ in_option = 0 }
