/* with-listener COMMAND...: runs it with URL set to a port of this machine's loopback interface,
 * which hangs up on every caller. Exits with 97 if anything called, or else as the command did. */
#include <arpa/inet.h>
#include <poll.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t bytes = sizeof address;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (argc < 2 || bind(fd, (struct sockaddr *)&address, bytes) != 0 || listen(fd, 16) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &bytes) != 0)
        return 2;
    char url[32];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    pid_t child;
    if (setenv("URL", url, 1) != 0 || setenv("no_proxy", "*", 1) != 0 ||
        posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0)
        return 2;
    int status = 0;
    bool was_called = false;
    for (bool has_ended = false; !has_ended;) {
        has_ended = waitpid(child, &status, WNOHANG) != 0;
        while (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 10) > 0) {
            was_called = true;
            close(accept(fd, NULL, NULL));
        }
    }
    return was_called ? 97 : WIFEXITED(status) ? WEXITSTATUS(status) : 128;
}
