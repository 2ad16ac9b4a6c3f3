/*
 * A server that does nothing but switch context: it echoes bytes over a Unix socket.
 *
 *   echo serve PATH      serves one client after another
 *   echo ask PATH MS     prints the round trips a second that it got in MS milliseconds
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void serve(int listener, const struct sockaddr_un *address)
{
	if (bind(listener, (const struct sockaddr *)address, sizeof(*address)) ||
	    listen(listener, 1))
		err(1, "%s", address->sun_path);
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
		for (char byte; read(client, &byte, 1) == 1 && write(client, &byte, 1) == 1;)
			continue;
	err(1, "accept");
}

static void ask(int server, const struct sockaddr_un *address, double seconds)
{
	if (connect(server, (const struct sockaddr *)address, sizeof(*address)))
		err(1, "%s", address->sun_path);
	long trips = 0;
	char byte = 0;
	for (double end = seconds_now() + seconds; seconds_now() < end; trips++)
		if (write(server, &byte, 1) != 1 || read(server, &byte, 1) != 1)
			errx(1, "the server is gone");
	printf("%.0f\n", (double)trips / seconds);
}

int main(int argc, char **argv)
{
	bool serves = argc == 3 && !strcmp(argv[1], "serve");
	if (!serves && (argc != 4 || strcmp(argv[1], "ask") != 0))
		errx(2, "usage: echo (serve PATH | ask PATH MS)");
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[2]);
	int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
	if (descriptor < 0)
		err(1, "socket");
	if (serves)
		serve(descriptor, &address);
	else
		ask(descriptor, &address, strtod(argv[3], NULL) / 1000);
	return 0;
}
