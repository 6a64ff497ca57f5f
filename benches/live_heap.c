/* Preloaded into a process, this appends the bytes of heap in use to the file $LIVE_HEAP, twenty
 * times a second. Unlike resident memory, that leaves out what was freed and glibc still holds. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *watch(void *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (;;) {
        struct mallinfo2 heap = mallinfo2();
        dprintf(file, "%zu\n", heap.uordblks + heap.hblkhd);
        usleep(50000);
    }
    return NULL;
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, watch, getenv("LIVE_HEAP"));
}
