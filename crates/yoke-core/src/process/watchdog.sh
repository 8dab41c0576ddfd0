#!/bin/sh
# Ends the process groups that Yoke left running. Each line of input lists those to end at once and,
# after a colon, those that may finish first. The input ends when Yoke does, however it dies.
trap '' HUP INT TERM
at_once='' later=''
while IFS=: read -r first second; do
  at_once=$first later=$second
done

# Waits up to $1 seconds for the groups $2. One that has ended is forgotten, since its id may be reused.
# Sends the signal $3 to the rest, and leaves them in $left.
end() {
  seconds=$1 left=$2
  while :; do
    groups=$left left=''
    for group in $groups; do
      if kill -s 0 -- "-$group"; then left="$left $group"; fi
    done
    if [ -z "$left" ] || [ "$seconds" -eq 0 ]; then break; fi
    seconds=$((seconds - 1))
    sleep 1
  done
  for group in $left; do kill -s "$3" -- "-$group"; done
}

end 0 "$at_once" TERM
end 2 "$left" KILL
end 60 "$later" TERM
end 2 "$left" KILL
