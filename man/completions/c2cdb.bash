# bash completion for c2cdb. Commands, options and their choices come from the program itself.

# Prints each option of the command in $2 with the name of its value, if it takes one.
_c2cdb_options() {
	"$1" "$2" --help 2>/dev/null | awk -F '  +' '/^ +--?[A-Za-z]/ {
		for (part = 2; part <= NF; part++) {
			split($part, words, /,? /)
			for (count = 0; words[count + 1] ~ /^--?[A-Za-z]/; count++)
				continue
			for (i = 1; i <= count; i++)
				print words[i], words[count + 1]
		}
	}'
	echo --help
}

# The program lists an option's choices when it refuses one.
_c2cdb_choices() {
	"$1" "$2" "$3" '?' 2>&1 | sed -nE 's/.* (takes one of|choose from) ([^;]*);.*/\2/p' | tr -d ,
}

_c2cdb_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_c2cdb_value() {
	case $option:$value in
	--format:* | --source:* | --call-graph:* | --sort:* | --section:* | -d:*)
		local chosen=${current%"${current##*,}"}
		current=${current##*,}
		_c2cdb_offer -P "$chosen" -W "$(_c2cdb_choices "$program" "$command" "$option")" ;;
	*:FILE | *:DB | *:VMLINUX) compopt -o default 2>/dev/null ;;
	*:DIR | *:PATH) compopt -o dirnames 2>/dev/null ;;
	*:PIDS) _c2cdb_offer -W "$(cd /proc && echo [0-9]*)" ;;
	esac
}

# Completes the workload that starts at word $1.
_c2cdb_workload() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		_c2cdb_offer -c
	else
		compopt -o default 2>/dev/null
	fi
}

_c2cdb() {
	local program=$1 command=${COMP_WORDS[1]} current=$2 option=$3 options value word
	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_c2cdb_offer -W "--help --version $("$program" --help |
			awk '/^  [a-z]/ && $1 != "c2cdb" { print $1 }')"
		return
	fi
	for ((word = 2; word < COMP_CWORD; word++)); do
		if [[ $command == record && ${COMP_WORDS[word]} == -- ]]; then
			_c2cdb_workload $((word + 1))
			return
		fi
	done
	# The shell splits --option=value at the sign.
	[[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
	options=$(_c2cdb_options "$program" "$command")
	value=$(awk -v option="$option" '$1 == option { print $2 }' <<<"$options")
	if [[ $value ]]; then
		_c2cdb_value
	elif [[ $current == -* || $command != @(import|dump|diff|query) ]]; then
		_c2cdb_offer -W "$(cut -d ' ' -f 1 <<<"$options")"
	elif [[ $command == query ]]; then
		_c2cdb_offer -W "$("$program" query --list --format csv | sed '1d; s/,.*//')"
	else
		compopt -o default 2>/dev/null
	fi
}

complete -F _c2cdb c2cdb
