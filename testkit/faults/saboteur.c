// Preloaded into a gateway. On the orders in the file $SABOTEUR, which rig.mjs writes, it fails calls on the store and
// the spools, moves the clock, and keeps what the database has synced. For glibc on 64-bit Linux.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ({ static __typeof__(&name) real; real ?: (real = dlsym(RTLD_NEXT, #name)); })

struct orders {
  int64_t spare;    // So many matching calls go through,
  int64_t fail;     // and then so many fail.
  int64_t failed;   // How many have.
  int64_t clock;    // Seconds added to the time of day.
  int64_t keep;     // Whether each synced database file is copied to FILE.synced.
  char match[88];   // "CALL FILE", such as "fsync stayline.db-wal". Empty matches all.
  char last[128];   // The last call that failed.
};

static struct orders *orders;

__attribute__((constructor)) static void attach(void) {
  if (strcmp(program_invocation_short_name, "java") == 0 && getenv("SABOTEUR")) {
    int file = open(getenv("SABOTEUR"), O_RDWR);
    orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    unsetenv("LD_PRELOAD"); // Agents are left alone.
  }
}

static void path_of(int descriptor, char *path) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = 0;
}

static bool fails(const char *call, const char *path) {
  if (!orders || orders->fail <= 0 || !(strstr(path, "/home/stayline.db") || strstr(path, "/home/spool/"))) return false;
  const char *name = strrchr(path, '/') + 1;
  char what[sizeof orders->last];
  snprintf(what, sizeof what, "%s %s", call, name - strstr(path, "/home/") == strlen("/home/spool/") ? "spool" : name);
  if (orders->match[0] && strcmp(what, orders->match) != 0) return false;
  if (__atomic_fetch_sub(&orders->spare, 1, __ATOMIC_SEQ_CST) > 0) return false;
  if (__atomic_fetch_sub(&orders->fail, 1, __ATOMIC_SEQ_CST) <= 0) return false;
  strcpy(orders->last, what);
  __atomic_fetch_add(&orders->failed, 1, __ATOMIC_SEQ_CST);
  errno = EIO;
  return true;
}

static bool fails_on(const char *call, int descriptor) {
  if (!orders || orders->fail <= 0) return false;
  char path[PATH_MAX];
  path_of(descriptor, path);
  return fails(call, path);
}

// By way of a draft, since the gateway may be killed here. The descriptor is reused: closing another would drop SQLite's locks.
static void keep_synced(int descriptor) {
  char path[PATH_MAX], draft[PATH_MAX + 8], copy[PATH_MAX + 8];
  path_of(descriptor, path);
  if (!strstr(path, "/home/stayline.db")) return;
  snprintf(draft, sizeof draft, "%s.draft", path);
  snprintf(copy, sizeof copy, "%s.synced", path);
  int out = syscall(SYS_openat, AT_FDCWD, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  for (off_t at = 0; sendfile(out, descriptor, &at, INT_MAX) > 0;) continue;
  close(out);
  rename(draft, copy);
}

int fsync(int descriptor) {
  if (fails_on("fsync", descriptor) || REAL(fsync)(descriptor) < 0) return -1;
  if (orders && orders->keep) keep_synced(descriptor);
  return 0;
}

#define OPEN(name)                                                    \
  int name(const char *path, int flags, ...) {                        \
    va_list rest;                                                     \
    va_start(rest, flags);                                            \
    mode_t mode = va_arg(rest, mode_t);                               \
    va_end(rest);                                                     \
    return fails("open", path) ? -1 : REAL(name)(path, flags, mode);  \
  }
OPEN(open)
OPEN(open64)

#define AT_OFFSET(name, call, Bytes)                                                      \
  ssize_t name(int descriptor, Bytes bytes, size_t count, off_t offset) {                 \
    return fails_on(call, descriptor) ? -1 : REAL(name)(descriptor, bytes, count, offset); \
  }
AT_OFFSET(pread, "read", void *)
AT_OFFSET(pread64, "read", void *)
AT_OFFSET(pwrite, "write", const void *)
AT_OFFSET(pwrite64, "write", const void *)

ssize_t read(int descriptor, void *bytes, size_t count) {
  return fails_on("read", descriptor) ? -1 : REAL(read)(descriptor, bytes, count);
}

// Half is written, as a failing disk may leave it.
ssize_t write(int descriptor, const void *bytes, size_t count) {
  if (!fails_on("write", descriptor)) return REAL(write)(descriptor, bytes, count);
  syscall(SYS_write, descriptor, bytes, count / 2);
  errno = EIO;
  return -1;
}

int ftruncate(int descriptor, off_t length) {
  return fails_on("truncate", descriptor) ? -1 : REAL(ftruncate)(descriptor, length);
}

int mkdir(const char *path, mode_t mode) { return fails("mkdir", path) ? -1 : REAL(mkdir)(path, mode); }

int unlink(const char *path) { return fails("unlink", path) ? -1 : REAL(unlink)(path); }

int clock_gettime(clockid_t clock, struct timespec *time) {
  int outcome = REAL(clock_gettime)(clock, time);
  if (orders && clock == CLOCK_REALTIME) time->tv_sec += orders->clock;
  return outcome;
}
