# Runs its arguments on a terminal of tmux's, types each line of its input at a prompt, and prints the last screen.
# A line that ends in " ^C" is followed by Ctrl-C, once a second, until the prompt is back.
set -eu
LAST_LINE='The command has ended.'

terminal() { tmux -u -f tmux.conf -S tmux.socket "$@"; }
ended() { grep -qF "$LAST_LINE" screen; }

wait_for_prompts() {
    turns=0
    terminal capture-pane -p >screen
    until ended || [ "$(grep -c '^(gdb)' screen)" -ge "$1" ]; do
        turns=$((turns + 1))
        [ -z "${2-}" ] || [ $((turns % 20)) != 0 ] || terminal send-keys C-c
        sleep 0.05
        terminal capture-pane -p >screen
    done
}

printf '%s\n' 'set -g remain-on-exit on' 'set -g status off' >tmux.conf
unset TMUX
# tmux may drop the last output of a pane that dies, so cat keeps it alive.
set -- sh -c '"$@"; printf "\n%s\n" "$0"; exec cat' "$LAST_LINE" "$@"
# Tall, so that no prompt scrolls out of sight.
group=$(terminal new-session -d -x 100 -y 120 -P -F '#{pane_pid}' -- "$@")
trap 'kill -s KILL -- "-$group"; terminal kill-server' EXIT
prompts=1
wait_for_prompts $prompts
while read -r line && ! ended; do
    command=${line% ^C}
    terminal send-keys "$command" Enter
    prompts=$((prompts + 1))
    wait_for_prompts $prompts "${line#"$command"}"
done
# -J joins an error message that the terminal wrapped.
if ended; then terminal capture-pane -pJ; else cat screen; fi
