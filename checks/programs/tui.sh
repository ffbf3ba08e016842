# Runs its arguments on a terminal of tmux's, types each line of its input at a prompt, and prints the last screen.
set -eu

terminal() { tmux -u -f tmux.conf -S tmux.socket "$@"; }

wait_for_prompts() {
    until
        # In this order: a screen that is read before the command's end may lack its last words.
        ended=$(terminal display-message -p '#{pane_dead}')
        terminal capture-pane -p >screen
        [ "$ended" = 1 ] || [ "$(grep -c '^(gdb)' screen)" -ge "$1" ]
    do
        sleep 0.05
    done
}

# A pane that scrolls as it dies would lose its first line.
printf '%s\n' 'set -g remain-on-exit on' 'set -g status off' 'set -gq remain-on-exit-format ""' >tmux.conf
unset TMUX
# Tall, so that no prompt scrolls out of sight.
program=$(terminal new-session -d -x 100 -y 120 -P -F '#{pane_pid}' -- "$@")
ended=0
trap '[ "$ended" = 1 ] || kill -KILL "$program"; terminal kill-server' EXIT
prompts=1
wait_for_prompts $prompts
while read -r line && [ "$ended" = 0 ]; do
    terminal send-keys "$line" Enter
    prompts=$((prompts + 1))
    wait_for_prompts $prompts
done
cat screen
