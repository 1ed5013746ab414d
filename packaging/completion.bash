# Bash completion for a clpix tool. It reads the tool's --help, and so follows its option tables.
# Where it offers nothing, bash completes file names.

_clpix() {
    local tool=$1 word=$2 before=$3 options choices
    [ "$word" != = ] || word=
    [ "$before" != = ] || before=${COMP_WORDS[COMP_CWORD - 2]}
    options=$("$tool" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z0-9-]+( [^ ]+)?).*/\2/p')
    # A value that is spelt one|two lists choices; capitals stand for what the user supplies.
    choices=$(awk -v option="$before" '$1 == option && $2 ~ /\|/ { print $2 }' <<<"$options" |
        tr '|' '\n' | grep -x '[a-z0-9]*')
    if [ -z "$choices" ] && [[ $word == -* ]]; then
        choices=$(cut -d' ' -f1 <<<"$options")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _clpix bm3d-denoise b3d-compress nlsar-filter sr-upscale fractal-encode
