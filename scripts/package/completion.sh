# shellcheck shell=bash
# Completion of ecsd and ecsctl in bash.

_ecsd_options() {
    mapfile -t COMPREPLY < <(compgen -W "$("$1" --help 2>/dev/null | grep -oE -- '--[a-z-]+' | sort -u)" -- "$2")
}

_ecsd() {
    [[ $2 != -* ]] || _ecsd_options "$1" "$2"
}

# Methods, parameters and the names in a world come from the daemon, as in ecsctl's own shell.
_ecsctl() {
    local line=${COMP_LINE:0:COMP_POINT} ending route=()
    COMPREPLY=()
    if [[ $2 == -* ]]; then
        _ecsd_options "$1" "$2"
        return
    fi
    line=${line#*"$1"}
    while [[ $line =~ ^\ +(--json|--([a-z-]+)[=\ ]+([^\ ]+))(\ .*)$ ]]; do
        case ${BASH_REMATCH[2]} in
        url | ca-file) route+=("--${BASH_REMATCH[2]}" "${BASH_REMATCH[3]}") ;;
        esac
        line=${BASH_REMATCH[4]}
    done
    while IFS= read -r ending; do
        COMPREPLY+=("$2$ending")
    done < <("$1" "${route[@]}" --timeout 1 --complete "$line" 2>/dev/null)
}

complete -o default -F _ecsd ecsd
complete -o default -o nospace -F _ecsctl ecsctl
