"""Control of another process through ptrace. Knows no Python program and no pxx."""
