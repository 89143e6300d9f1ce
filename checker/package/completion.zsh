#compdef agentguard
# Commands, options and profiles come from the program itself.

local program=${~words[1]} line value action
local -a help entries specs match mbegin mend
setopt local_options extended_glob

_agentguard_profiles() {
    local -a profiles=(${${(f)"$($program profiles 2>/dev/null)"}/ ##/:})
    _describe profile profiles
}

if ((CURRENT == 2)); then
    help=("${(@f)$($program --help 2>/dev/null)}")
    for line in "${(@)help[1,${help[(i)Examples:]}]}"; do
        [[ $line != '  '[^\ ]* ]] || entries+=(${${line## ##}/ ##/:})
    done
    _describe command entries
    return
fi

help=("${(@f)$($program help $words[2] 2>/dev/null)}")
if [[ $help[1] == *'[ARGS...]' ]]; then
    shift words
    ((CURRENT--))
    _normal
    return
fi
for line in "${(@)help[${help[(I)Options:]}+1,-1]}"; do
    [[ $line == (#b)' '##(-?,' '|)(--[^ ]##)' '([^ ]#)' '#(*) ]] || continue
    value=$match[3]
    case $match[2]:$value in
    --profile:*) action=_agentguard_profiles ;;
    *:DIR) action=_directories ;;
    *) action=_files ;;
    esac
    specs+=("*$match[2]${value:+=}[${match[4]//\]/\\]}]${value:+:${value//:/\\:}:$action}")
done

local operands=${help[1]#*\[OPTIONS\] }
local -a subcommands=(${(M)${=operands//[^[:alpha:]]/ }:#[[:lower:]]##})
case $words[2]:$operands in
profiles:*) specs+=('1:profile:_agentguard_profiles') ;;
*'-- CMD'*) specs+=('(-)1:command:_command_names -e' '*::argument:_normal') ;;
*:ACTION*) specs+=('1:action:(read write exec connect listen env)' '*:target:_files') ;;
*) specs+=(${subcommands:+"1:subcommand:($subcommands)"} '*:file:_files') ;;
esac

shift words
((CURRENT--))
_arguments -S $specs
