/* More kernel work: loopback sockets of its own, epoll, directories, signals and page protection.
 */
#include "stages.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	EVENTS = 32,
	PAGES = 64
};
static char buffer[1024], *area;
static int tcp_out, tcp_in, udp, poller, events[EVENTS], folder;
static long page;

/* Bind a socket to a free loopback port and connect the caller to it, or itself if that is -1. */
static int open_loopback(int type, int caller)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, type, 0);

	MUST(fd >= 0);
	MUST(bind(fd, (struct sockaddr *)&address, size) == 0);
	MUST(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
	MUST(type != SOCK_STREAM || listen(fd, 1) == 0);
	MUST(connect(caller < 0 ? fd : caller, (struct sockaddr *)&address, size) == 0);
	return fd;
}

static void exchange(int out, int in)
{
	for (int i = 0; i < 200; i++) {
		MUST(send(out, buffer, sizeof(buffer), 0) > 0);
		MUST(recv(in, buffer, sizeof(buffer), MSG_WAITALL) > 0);
	}
}

static void use_tcp(void)
{
	exchange(tcp_out, tcp_in);
}

static void use_udp(void)
{
	exchange(udp, udp);
}

static void poll_events(void)
{
	struct epoll_event ready;
	eventfd_t value;

	for (int i = 0; i < 600; i++) {
		MUST(eventfd_write(events[i % EVENTS], 1) == 0);
		MUST(epoll_wait(poller, &ready, 1, -1) == 1);
		MUST(eventfd_read(ready.data.fd, &value) == 0);
	}
}

static void change_directories(void)
{
	for (int i = 0; i < 50; i++) {
		MUST(mkdirat(folder, "new", 0700) == 0);
		MUST(renameat(folder, "new", folder, "old") == 0);
		MUST(unlinkat(folder, "old", AT_REMOVEDIR) == 0);
	}
}

static void on_signal(int number)
{
	(void)number;
}

static void raise_signals(void)
{
	for (int i = 0; i < 500; i++)
		MUST(raise(SIGUSR1) == 0);
}

static void protect_pages(void)
{
	for (int i = 0; i < 4 * PAGES; i++) {
		char *at = area + i % PAGES * page;

		MUST(mprotect(at, page, PROT_READ | PROT_WRITE) == 0);
		*at = 1;
		MUST(mprotect(at, page, PROT_READ) == 0);
	}
}

int main(int argc, char **argv)
{
	static const struct job jobs[] = {
		{ "tcp", use_tcp },	      { "udp", use_udp },
		{ "epoll", poll_events },     { "directories", change_directories },
		{ "signals", raise_signals }, { "protect", protect_pages },
	};
	char path[] = "/tmp/network-XXXXXX";

	tcp_out = socket(AF_INET, SOCK_STREAM, 0);
	MUST(tcp_out >= 0);
	MUST(setsockopt(tcp_out, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0);
	tcp_in = accept(open_loopback(SOCK_STREAM, tcp_out), NULL, NULL);
	udp = open_loopback(SOCK_DGRAM, -1);
	poller = epoll_create1(0);
	for (int i = 0; i < EVENTS; i++) {
		struct epoll_event event = { .events = EPOLLIN, .data.fd = eventfd(0, 0) };

		events[i] = event.data.fd;
		MUST(epoll_ctl(poller, EPOLL_CTL_ADD, events[i], &event) == 0);
	}
	page = sysconf(_SC_PAGESIZE);
	area = mmap(NULL, PAGES * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(area != MAP_FAILED);
	MUST(signal(SIGUSR1, on_signal) != SIG_ERR);
	MUST(mkdtemp(path));
	folder = open(path, O_RDONLY | O_DIRECTORY);
	int status = run(argc, argv, jobs, COUNT(jobs));
	MUST(rmdir(path) == 0);
	return status;
}
