"""For people: playing against agents in the browser or the terminal, replays and advice."""
