/* A compiler that starts as pxx does: it is static, it does slow work first, and only then opens
   the module that its main file imports. Its output hands the source to Python.

   Words in the source make it refuse, crash, spin or sleep. Each start is noted in STARTS. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char source[65536];

static void read_source(const char *path) {
    int file = open(path, O_RDONLY);
    ssize_t length = read(file, source, sizeof source - 1);
    if (length < 0)
        exit(2);
    source[length] = 0;
    close(file);
}

int main(int count, char **words) {
    if (count < 3)
        return 2;
    char *path = words[count - 2], module[4096];
    read_source(path);
    int starts = open(STARTS, O_WRONLY | O_CREAT | O_APPEND, 0644);
    dprintf(starts, ".");
    close(starts);
    if (strncmp(source, "import fuzzed", 13) == 0) {
        snprintf(module, sizeof module, "%.*s/fuzzed.py", (int)(strrchr(path, '/') - path), path);
        read_source(module);
    }
    if (strstr(source, "refuse")) {
        printf("pascal26:2: error: refused\n");
        return 1;
    }
    if (strstr(source, "crash"))
        *(volatile int *)0 = 0;
    while (strstr(source, "spin"))
        __asm__ volatile("");
    if (strstr(source, "sleep"))
        pause();
    int output = open(words[count - 1], O_WRONLY | O_CREAT | O_TRUNC, 0755);
    dprintf(output, "#!%s -IS\n%s\n%s", PYTHON, source, EXTRA);
    return 0;
}
