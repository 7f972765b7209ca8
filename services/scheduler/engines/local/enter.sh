# shellcheck shell=bash
# The last step before a job, and the first as its user. Descriptor 3 holds NUL-separated fields: working directory,
# search path, script's path, script, env's assignments, number of values, the values, the command.
# Descriptor 4 hears that the user was reached, and then why the job could not start, if it could not.
mapfile -d '' -u 3 fields
# A run that could not say so would be taken for one that never began, and be run again.
echo entered >&4 || exit
exec 2>&1
workdir=${fields[0]} count=${fields[5]}
set -- "${fields[@]:6+count}"

refuse() {
  echo "bursar: $2"
  echo "${2:0:500}" >&4
  exit "$1"
}

umask 022
[[ -e $workdir ]] || refuse 126 "Its working directory $workdir does not exist, or is out of its owner's reach."
cd -- "$workdir" 2>/dev/null || refuse 126 "Its working directory $workdir is not a directory that its owner may enter."
if [[ ${fields[2]} ]]; then printf %s "${fields[3]}" >"${fields[2]}" || refuse 126 'Its script does not fit in its /tmp.'; fi
if ! PATH=${fields[1]} type -P -- "$1" >/dev/null; then
  [[ $1 == */* && -e $1 ]] && refuse 126 "The command $1 is not an executable file."
  refuse 127 "The command $1 was not found."
fi

# The values travel under neutral names, since bash keeps some names for itself and arguments are public.
for ((index = 0; index < count; index++)); do export "V$index=${fields[6 + index]}"; done
# env would take a command with an equals sign for one more assignment.
[[ $1 == *=* ]] && set -- /usr/bin/nice -n 0 -- "$@"
exec env --default-signal -i -S "${fields[4]}" "$@" 3<&- 4>&-
