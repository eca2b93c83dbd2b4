# shellcheck shell=bash
# Completion for carom in bash. The words come from the program's own help.
_carom() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | awk '/^  [a-z-]/ {print $1}')
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --device ]]; then
        choices="auto cpu gpu"
    elif [[ $word == -* ]]; then
        choices=$("$1" "$command" --help 2>/dev/null | awk '/^  -/ {print $1}')
    else
        choices=$("$1" "$command" --help 2>/dev/null | awk '/^  [a-z]/ {print $1}')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _carom carom
