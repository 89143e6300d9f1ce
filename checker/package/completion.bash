# Bash completion for agentguard. Commands, options and profiles come from the program itself.

# Offers those of the lines on stdin that begin with the word being completed.
_agentguard_offer() {
    local word
    while IFS= read -r word; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

_agentguard_offer_profiles() {
    _agentguard_offer < <("$program" profiles 2>/dev/null | cut -d' ' -f1)
}

# Usage: _agentguard_offer_paths -f|-d
_agentguard_offer_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

# What an option's value is called in the help; nothing for a switch.
_agentguard_value_of() {
    sed -nE 's/^ +((-.), )?(--[^ ]+) ([^ ]+).*/\2 \3 \4/p' <<<"$options" |
        awk -v option="$1" '$1 == option || $(NF - 1) == option { print $NF }'
}

# The guarded command has its own completion, if the bash-completion package is there to find it.
_agentguard_complete_guarded() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _agentguard_offer < <(compgen -c -- "$current")
    else
        _agentguard_offer_paths -f
    fi
}

_agentguard_complete_operand() {
    local operands=${usage#*\[OPTIONS\] }
    if [[ ${COMP_WORDS[1]} == profiles ]]; then
        _agentguard_offer_profiles
    elif ((first < COMP_CWORD)); then
        _agentguard_offer_paths -f
    elif [[ $operands == ACTION* ]]; then
        _agentguard_offer < <(printf '%s\n' read write exec connect listen env)
    elif [[ $operands == *[[:lower:]]* ]]; then
        _agentguard_offer < <(grep -oE '[[:lower:]]+' <<<"$operands")
    else
        _agentguard_offer_paths -f
    fi
}

# Sets `first` to the position of the first operand, which may lie past the word being completed.
_agentguard_skip_options() {
    for ((first = 2; first < COMP_CWORD; first++)); do
        case ${COMP_WORDS[first]} in
        --) ((first++)) && return ;;
        -*)
            [[ $(_agentguard_value_of "${COMP_WORDS[first]}") ]] || continue
            [[ ${COMP_WORDS[++first]} != = ]] || ((first++))
            ;;
        *) return ;;
        esac
    done
}

_agentguard() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 help usage options first value
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _agentguard_offer < <("$program" --help 2>/dev/null |
            sed -nE '1,/^Examples:/s/^  ([^ ]+).*/\1/p' && printf '%s\n' --help --version)
        return
    fi
    help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null) || return 0
    usage=${help%%$'\n'*} options=${help##*Options:}
    if [[ $usage == *'[ARGS...]' ]]; then
        _agentguard_complete_guarded 1
        return
    fi
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    value=$(_agentguard_value_of "$previous")
    _agentguard_skip_options

    if [[ -n $value ]] && [[ $first -gt $COMP_CWORD || $usage != *'-- CMD'* ]]; then
        case $previous:$value in
        --profile:*) _agentguard_offer_profiles ;;
        *:DIR) _agentguard_offer_paths -d ;;
        *) _agentguard_offer_paths -f ;;
        esac
    elif [[ $usage == *'-- CMD'* ]] && [[ $first -lt $COMP_CWORD || $current != -* ]]; then
        _agentguard_complete_guarded "$first"
    elif [[ $current == -* ]]; then
        _agentguard_offer < <(sed -nE 's/^ +(-., )?(--[^ ]+).*/\2/p' <<<"$options")
    else
        _agentguard_complete_operand
    fi
}

complete -F _agentguard agentguard
