# Runs its arguments and feeds them its input line by line, as a front end does, so that they are idle in between.
# A line "await COUNT PATTERN" is not passed on. It waits until so many lines of the output match, or the command ends.
mkfifo requests
: >replies
{ "$@" <requests 2>&1; echo $? >status; } | tee replies &
exec 3>requests
while read -r first count pattern; do
    if [ "$first" = await ]; then
        until [ -e status ] || [ "$(grep -cE -- "$pattern" replies)" -ge "$count" ]; do sleep 0.05; done
    else
        (echo "$first" "$count" "$pattern" >&3) 2>/dev/null # In a subshell, which is all that SIGPIPE ends.
    fi
done
exec 3>&-
wait
exit "$(cat status)"
