/* A compiler that starts as pxx does: it is static, it does slow work first, and only then opens
   the module that its main file imports. Its output hands the source to Python.

   Words in the source make it refuse, crash, spin or sleep, and `"Zz".swapcase()` comes out
   wrong unless SOUND is defined. Each start is noted in STARTS. */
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

/* Procedures of their own, for the tests of tracing. */
void Error(const char *text) {
    printf("pascal26:2: error: %s\n", text);
    exit(1);
}

void refuse_it(void) {
#ifdef SOUND
    fflush(stdout);
#endif
    Error("refused");
}

void crash_in_it(void) { *(volatile int *)0 = 0; }

void lower_print(void) { source[sizeof source - 1] = 0; }

void lower_library(void) { source[sizeof source - 1] = 0; }

void lower_swapcase(void) {
#ifndef SOUND
    char *call = strstr(source, "swapcase()");
    if (call && strstr(source, "Zz"))
        memcpy(call, "lower   ", 8);
#endif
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
    lower_print();
    if (strstr(source, "from string"))
        lower_library();
    if (strstr(source, "swapcase"))
        lower_swapcase();
    if (strstr(source, "refuse"))
        refuse_it();
    if (strstr(source, "crash"))
        crash_in_it();
    while (strstr(source, "spin"))
        __asm__ volatile("");
    if (strstr(source, "sleep"))
        pause();
    int output = open(words[count - 1], O_WRONLY | O_CREAT | O_TRUNC, 0755);
    dprintf(output, "#!%s -IS\n%s\n%s", PYTHON, source, EXTRA);
    return 0;
}
