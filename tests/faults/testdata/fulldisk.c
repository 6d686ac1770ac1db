// Preloaded into Postgres, this gives it a disk that can be filled without being root.
// While the file $FULL_DISK exists, a write that needs a new block fails with ENOSPC.
// If that file is empty, the write-ahead log is spared, as when it has a volume of its own.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static int refused(int fd, off_t offset, size_t count) {
	struct stat flag, file;
	char link[32], path[4096] = "";
	int was = errno, full = 0;
	if (fd > STDERR_FILENO && stat(getenv("FULL_DISK"), &flag) == 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode)) {
		off_t position = lseek(fd, 0, SEEK_CUR), start = offset < 0 ? position : offset;
		// The end of a file counts as a hole, and beyond it the seek fails.
		full = lseek(fd, start, SEEK_HOLE) < start + (off_t)count;
		lseek(fd, position, SEEK_SET);
		snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
		if (flag.st_size == 0 && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/pg_wal/"))
			full = 0;
	}
	errno = full ? ENOSPC : was;
	return full;
}

#define UNLESS_REFUSED(name, failure, offset, count, ...) \
	static __typeof__(name) *real;                        \
	if (!real)                                            \
		real = dlsym(RTLD_NEXT, #name);                   \
	return refused(fd, offset, count) ? failure : real(fd, __VA_ARGS__)

static size_t total(const struct iovec *parts, int n) {
	size_t sum = 0;
	while (n > 0)
		sum += parts[--n].iov_len;
	return sum;
}

ssize_t write(int fd, const void *data, size_t count) { UNLESS_REFUSED(write, -1, -1, count, data, count); }
ssize_t pwrite(int fd, const void *data, size_t count, off_t at) { UNLESS_REFUSED(pwrite, -1, at, count, data, count, at); }
ssize_t pwritev(int fd, const struct iovec *parts, int n, off_t at) { UNLESS_REFUSED(pwritev, -1, at, total(parts, n), parts, n, at); }

int posix_fallocate(int fd, off_t at, off_t count);
int posix_fallocate(int fd, off_t at, off_t count) { UNLESS_REFUSED(posix_fallocate, ENOSPC, at, count, at, count); }
