/* Jobs that spend nearly all their time in system calls and page faults. */
#include "stages.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static char buffer[16384];
static int pipe_ends[2], socket_ends[2], file;

static void bounce(const int ends[2], ssize_t size)
{
	for (int i = 0; i < 500; i++) {
		MUST(write(ends[1], buffer, size) == size);
		MUST(read(ends[0], buffer, size) == size);
	}
}

static void use_pipe(void)
{
	bounce(pipe_ends, 2048);
}

static void use_socket(void)
{
	bounce(socket_ends, 512);
}

static void stat_paths(void)
{
	static const char *const paths[] = { "/usr/bin/env", "/etc/passwd", "/usr/lib", "/bin/sh" };
	struct stat status;

	for (int i = 0; i < 600; i++)
		MUST(stat(paths[i % COUNT(paths)], &status) == 0);
}

static void fault_pages(void)
{
	enum {
		SIZE = 1 << 20
	};
	char *area = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(area != MAP_FAILED);
	for (int at = 0; at < SIZE; at += 4096)
		area[at] = 1;
	MUST(munmap(area, SIZE) == 0);
}

static void rewrite_file(void)
{
	MUST(ftruncate(file, 0) == 0);
	for (off_t at = 0; at < 1 << 20; at += 4096)
		MUST(pwrite(file, buffer, 4096, at) == 4096);
	for (off_t at = 0; at < 1 << 20; at += 4096)
		MUST(pread(file, buffer, 4096, at) == 4096);
}

static void draw_random(void)
{
	for (int i = 0; i < 1000; i++)
		MUST(getrandom(buffer, 256, 0) == 256);
}

int main(int argc, char **argv)
{
	static const struct job jobs[] = {
		{ "pipe", use_pipe },	  { "socket", use_socket },  { "stat", stat_paths },
		{ "fault", fault_pages }, { "tmpfs", rewrite_file }, { "random", draw_random },
	};

	MUST(pipe(pipe_ends) == 0);
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
	file = memfd_create("kernel", 0);
	MUST(file >= 0);
	return run(argc, argv, jobs, COUNT(jobs));
}
