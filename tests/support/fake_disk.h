// A disk in memory that knows what was synced, so that it can show what a crash would leave, and
// that fails a call when told to.
#ifndef ECSD_TESTS_FAKE_DISK_H
#define ECSD_TESTS_FAKE_DISK_H

#include "server/persist/disk.h"

// It must not be moved.
typedef struct FakeDisk {
    Disk disk;
    GPtrArray *files;                 // every file that ever was; a handle is a place in it
    GHashTable *names, *synced_names; // to a file
    size_t calls;                     // so far
    size_t failing_call;              // this one fails, counting from 1; 0 for none
    int open_count;
    // Called before each call, so that a test can crash between any two. May be NULL.
    void (*before_call)(void *context);
    void *context;
} FakeDisk;

void fake_disk_init(FakeDisk *fake);
void fake_disk_destroy(FakeDisk *fake);

// Makes the disk that would be found afterwards. After `kill -9`, for which `random` is NULL, that
// is all that was written. After a power cut, each unsynced sector, size and name is old or new.
void fake_disk_crash(const FakeDisk *fake, GRand *random, FakeDisk *after);

// Adds a synced file.
void fake_disk_put(FakeDisk *fake, const char *name, const void *data, size_t bytes);

#endif
