# The last step before a job, run as the job's user. Descriptor 3 holds NUL-separated fields:
# output file, working directory, script, number of variables, the variables, the command.
mapfile -d '' -u 3 fields
exec 3<&-
umask 077
exec >>"${fields[0]}" 2>&1
umask 022
cd -- "${fields[1]}" || exit
set -- "${fields[@]:4+fields[3]}"
if [[ ${fields[2]} ]]; then
  set -- "$(mktemp)"
  printf %s "${fields[2]}" >"$1" && chmod u+x "$1"
fi
export "${fields[@]:4:fields[3]}"
exec -- "$@"
