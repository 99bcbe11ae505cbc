# The operations page's examples, so that tests run what it says.

# recipe TEXT: the first block of code that holds TEXT.
recipe() {
    awk -v text="$1" -v RS='```' 'NR % 2 == 0 && index($0, text) { sub(/^[a-z]*\n/, ""); print; found = 1; exit }
                                  END { exit !found }' "$ROOT/docs/operations.md"
}

# For a program that cannot be told to choose its own.
free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
